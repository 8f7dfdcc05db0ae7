"""The features with which `grid-tagger` chooses a participant's place among the phrases of a paragraph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bench_plugins.metrics.tracking.summaries import UNKNOWN_FORM
from bench_plugins.models.tracking.grids import Phase
from bench_plugins.models.tracking.paragraphs import Paragraph, Phrase, clipped, standing_of


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """A participant that needs a place: at the start, which is step 0, or after it is created or moved."""

    participant: str
    step: int
    path: Sequence[Phase]
    hints: Mapping[str, Sequence[str]]
    """What is already known of some places, by their scored forms, such as that something is destroyed there."""

    @property
    def kind(self) -> str:
        """`START`, `CREATED` or `MOVED`."""
        return self.path[self.step - 1].name if self.step else "START"

    @property
    def next_event(self) -> tuple[int, str]:
        """The step at which the participant next moves or is destroyed, and that phase's name. 0 stands for never."""
        for step, phase in enumerate(self.path[self.step :], self.step + 1):
            if phase in (Phase.MOVED, Phase.DESTROYED):
                return step, phase.name
        return 0, ""


def _step_that_tells(paragraph: Paragraph, arrival: Arrival) -> int:
    """The step that is likeliest to name the place. For the start, that is the participant's first mention."""
    if arrival.step:
        return arrival.step
    return min(paragraph.mentions[arrival.participant], default=1)


def unknown_place_features(paragraph: Paragraph, arrival: Arrival) -> list[str]:
    """The features of the answer that the place is unknown."""
    mentions = paragraph.mentions[arrival.participant]
    step = _step_that_tells(paragraph, arrival)
    _, next_kind = arrival.next_event
    prefix = f"{arrival.kind} unknown"
    features = [prefix, f"{prefix} {next_kind}", f"{prefix} {standing_of(mentions, step)} {min(step, 3)}"]
    features += [f"{prefix} word {paragraph.stems[position]}" for position in paragraph.steps[step]]
    return features + [f"{prefix} hint {hint}" for hint in arrival.hints.get(UNKNOWN_FORM, ())]


def phrase_features(paragraph: Paragraph, phrase: Phrase) -> list[str]:
    """The features of a phrase as a place, whichever participant is asked about."""
    step = phrase.step
    form = paragraph.places[phrase]
    occurrences = list(paragraph.places.values()).count(form)
    content_beside = [at in paragraph.steps[step] and paragraph.is_content(at) for at in (phrase.start - 1, phrase.end)]
    return [
        f"shape {phrase.end - phrase.start} {content_beside}",
        f"head {paragraph.stems[phrase.end - 1]}",
        f"ending {paragraph.words[phrase.end - 1][-2:]}",
        f"first {paragraph.stems[phrase.start] if phrase.end - phrase.start > 1 else ''}",
        f"left {paragraph.stem_at(phrase.start - 1, step)}",
        f"right {paragraph.stem_at(phrase.end, step)}",
        f"count {min(occurrences, 3)}",
        f"in the topic {paragraph.stems[phrase.end - 1] in paragraph.topic_stems}",
    ]


def place_features(paragraph: Paragraph, arrival: Arrival, phrase: Phrase) -> list[str]:
    """The features of a phrase as the place of this arrival."""
    mentions = paragraph.mentions[arrival.participant]
    distance = clipped(phrase.step - _step_that_tells(paragraph, arrival), 2)
    preposition = paragraph.preposition_before(phrase)
    next_step, next_kind = arrival.next_event
    features = [f"distance {distance}", f"distance {distance} {preposition}", f"step {min(phrase.step, 3)}"]
    features += [f"hint {hint}" for hint in arrival.hints.get(paragraph.places[phrase], ())]
    if distance == 0:
        features.append(f"verb {paragraph.content_before(phrase)}")
        features.append(f"right {paragraph.stem_at(phrase.end, phrase.step)}")
    if next_step:
        features.append(f"next {next_kind} {clipped(phrase.step - next_step, 1)} {preposition}")
    if mention := mentions.get(phrase.step):
        if phrase.start < mention.end and mention.start < phrase.end:
            features.append("itself")
        elif phrase.start >= mention.end:
            features.append(f"follows {distance == 0} {preposition}")
            features.append(f"follows {distance == 0} by {min((phrase.start - mention.end) // 2, 4)}")
        else:
            features.append(f"precedes {distance == 0} {preposition} {paragraph.preposition_before(mention)}")
            features.append(f"precedes {distance == 0} by {min((mention.start - phrase.end) // 2, 4)}")
    for found in paragraph.mentions.values():
        if phrase.step in found and found[phrase.step].end == phrase.end:
            features.append(f"participant {distance == 0} {found[phrase.step].start == phrase.start}")
    return [f"{arrival.kind} {feature}" for feature in features]
