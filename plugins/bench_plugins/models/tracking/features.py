"""What `grid-tagger` knows about a participant at a step, and about a phrase that might be its place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench_harness import Array
from bench_plugins.models.tracking.grids import Phase
from bench_plugins.models.tracking.paragraphs import PREPOSITIONS, Paragraph, Phrase

PRONOUNS = frozenset({"it", "they", "them", "this", "these", "its", "their"})
VIEWS = (
    "mention",
    "left",
    "right",
    "step with a mention",
    "step without one",
    "previous mention",
    "next mention",
    "first mention",
    "newcomers",
)


def _clipped(distance: int, limit: int) -> int:
    return max(-limit, min(limit, distance))


def _standing(mentions: Mapping[int, Phrase], step: int) -> str:
    """Whether a participant is mentioned before a step, in it, and after it."""
    marks = {"<": any(other < step for other in mentions), "=": step in mentions, ">": max(mentions, default=0) > step}
    return "".join(mark for mark, holds in marks.items() if holds)


def _preposition_before(paragraph: Paragraph, phrase: Phrase) -> str:
    """The preposition that seems to govern a phrase: the nearest of the four words before it."""
    for position in range(phrase.start - 1, max(phrase.start - 5, paragraph.steps[phrase.step].start - 1), -1):
        if paragraph.words[position] in PREPOSITIONS:
            return paragraph.words[position]
    return ""


def _content_before(paragraph: Paragraph, phrase: Phrase) -> str:
    """The stem of the last content word before a phrase, which is often its verb."""
    earlier = range(phrase.start - 1, paragraph.steps[phrase.step].start - 1, -1)
    return next((paragraph.stems[position] for position in earlier if paragraph.is_content(position)), "|")


def _content_after(paragraph: Paragraph, phrase: Phrase) -> str:
    later = range(phrase.end, paragraph.steps[phrase.step].stop)
    return next((paragraph.stems[position] for position in later if paragraph.is_content(position)), "|")


def step_features(paragraph: Paragraph, participant: str, step: int) -> list[str]:
    """The names of the features that hold for a participant at a step."""
    mentions = paragraph.mentions[participant]
    standing = _standing(mentions, step)
    others = {_standing(found, step) for other, found in paragraph.mentions.items() if other != participant}
    features = [
        f"standing {standing}",
        f"from the start {min(step, 3)} {standing}",
        f"to the end {min(len(paragraph.steps) - step, 2)} {standing}",
        f"from the first mention {_clipped(step - min(mentions, default=0), 3)}",
        f"from the last mention {_clipped(step - max(mentions, default=0), 3)}",
        f"neighbours {step - 1 in mentions} {standing} {step + 1 in mentions}",
        f"others {standing} {'=' in others or '=>' in others} {step - 1 in mentions}",
        *(f"another {other} {standing}" for other in sorted(others)),
    ]
    if mentions:
        first = mentions[min(mentions)]
        head = paragraph.stems[first.end - 1]
        features += [f"head {head}", f"in the topic {head in paragraph.topic_stems} {standing}"]
    if step in mentions:
        return [*features, *_mention_features(paragraph, participant, mentions[step], standing)]
    words = paragraph.steps[step]
    side = "after" if "<" in standing else "before"
    features += [f"unnamed {side} {paragraph.stems[position]}" for position in words]
    if PRONOUNS.intersection(paragraph.words[words.start : words.stop]):
        features.append(f"pronoun {standing} {step - 1 in mentions}")
    return features


def _mention_features(paragraph: Paragraph, participant: str, mention: Phrase, standing: str) -> Iterator[str]:
    step = mention.step
    words = paragraph.steps[step]
    before = _content_before(paragraph, mention)
    preposition = _preposition_before(paragraph, mention)
    yield f"whole {mention.is_whole} {standing}"
    yield f"opens {before == '|'} {standing}"
    yield f"preposition {preposition} {'<' in standing}"
    yield f"content before {before}"
    yield f"content before {before} {preposition}"
    yield f"content after {_content_after(paragraph, mention)}"
    for offset in (1, 2):
        yield f"left {offset} {paragraph.stem_at(mention.start - offset, step)}"
        yield f"right {offset} {paragraph.stem_at(mention.end - 1 + offset, step)}"
    for position in words:
        yield f"named {paragraph.stems[position]}"
        if not mention.start <= position < mention.end:
            yield f"side {position < mention.start} {paragraph.stems[position]}"
    for other, mentions in paragraph.mentions.items():
        if other != participant and step in mentions:
            yield f"beside {standing} {_standing(mentions, step)} {mentions[step].start < mention.start}"
            yield f"beside {'<' in _standing(mentions, step)} {_preposition_before(paragraph, mentions[step])}"


def step_vector(paragraph: Paragraph, participant: str, step: int) -> Array:
    """The encoder's view of a participant at a step: a vector for each of `VIEWS`, and zeros where one is lacking."""
    views = dict(_views(paragraph, participant, step))
    lacking = np.zeros(paragraph.vectors.shape[1], dtype=np.float32)
    return np.concatenate([views.get(name, lacking) for name in VIEWS])


def _views(paragraph: Paragraph, participant: str, step: int) -> Iterator[tuple[str, Array]]:
    words = paragraph.steps[step]
    mentions = paragraph.mentions[participant]
    first_step = min(mentions, default=0)

    def vector_of(phrase: Phrase) -> Array:
        return paragraph.mean_vector(phrase.start, phrase.end)

    if mention := mentions.get(step):
        yield "mention", vector_of(mention)
        yield "left", paragraph.mean_vector(max(words.start, mention.start - 3), mention.start)
        yield "right", paragraph.mean_vector(mention.end, min(words.stop, mention.end + 3))
        yield "step with a mention", paragraph.mean_vector(words.start, words.stop)
    else:
        if first_step < step:
            yield "step without one", paragraph.mean_vector(words.start, words.stop)
        for name, neighbour in {"previous mention": step - 1, "next mention": step + 1}.items():
            if neighbour in mentions:
                yield name, vector_of(mentions[neighbour])
    if mentions and step == 1:
        yield "first mention", vector_of(mentions[first_step])
    # A participant is often destroyed, unnamed, in the step that first names what it becomes.
    others = [found for other, found in paragraph.mentions.items() if other != participant]
    newcomers = [vector_of(found[step]) for found in others if min(found, default=0) == step]
    if newcomers and first_step <= step:
        yield "newcomers", np.mean(newcomers, axis=0)


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """A participant that needs a place: at the start, which is step 0, or after it is created or moved."""

    participant: str
    step: int
    path: Sequence[Phase]
    hints: Mapping[str, Sequence[str]]
    """What is already known of some places, in their scored forms, such as that something is destroyed there."""

    @property
    def kind(self) -> str:
        """`START`, `CREATED` or `MOVED`."""
        return self.path[self.step - 1].name if self.step else "START"

    @property
    def next_event(self) -> tuple[int, str]:
        """The step at which the participant next moves or ends, and which it does. Without one, step 0."""
        for step, phase in enumerate(self.path[self.step :], self.step + 1):
            if phase in (Phase.MOVED, Phase.DESTROYED):
                return step, phase.name
        return 0, ""


def unknown_place_features(paragraph: Paragraph, arrival: Arrival) -> list[str]:
    """The features of the answer that the place is unknown."""
    mentions = paragraph.mentions[arrival.participant]
    step = arrival.step or min(mentions, default=1)
    prefix = f"{arrival.kind} unknown"
    features = [prefix, f"{prefix} {arrival.next_event[1]}", f"{prefix} {_standing(mentions, step)} {min(step, 3)}"]
    features += [f"{prefix} word {paragraph.stems[position]}" for position in paragraph.steps[step]]
    return features + [f"{prefix} hint {hint}" for hint in arrival.hints.get("unk", ())]


def phrase_features(paragraph: Paragraph, phrase: Phrase) -> list[str]:
    """The features of a phrase as anyone's place."""
    step = phrase.step
    form = paragraph.places[phrase]
    edges = [at in paragraph.steps[step] and paragraph.is_content(at) for at in (phrase.start - 1, phrase.end)]
    return [
        f"shape {phrase.end - phrase.start} {edges}",
        f"head {paragraph.stems[phrase.end - 1]}",
        f"ending {paragraph.words[phrase.end - 1][-2:]}",
        f"first {paragraph.stems[phrase.start] if phrase.end - phrase.start > 1 else ''}",
        f"left {paragraph.stem_at(phrase.start - 1, step)}",
        f"right {paragraph.stem_at(phrase.end, step)}",
        f"count {min(list(paragraph.places.values()).count(form), 3)}",
        f"in the topic {paragraph.stems[phrase.end - 1] in paragraph.topic_stems}",
    ]


def place_features(paragraph: Paragraph, arrival: Arrival, phrase: Phrase) -> list[str]:
    """The features of a phrase as the place of this arrival."""
    mentions = paragraph.mentions[arrival.participant]
    distance = _clipped(phrase.step - (arrival.step or min(mentions, default=1)), 2)
    preposition = _preposition_before(paragraph, phrase)
    next_step, next_kind = arrival.next_event
    features = [f"distance {distance}", f"distance {distance} {preposition}", f"step {min(phrase.step, 3)}"]
    features += [f"hint {hint}" for hint in arrival.hints.get(paragraph.places[phrase], ())]
    if distance == 0:
        features.append(f"verb {_content_before(paragraph, phrase)}")
        features.append(f"right {paragraph.stem_at(phrase.end, phrase.step)}")
    if next_step:
        features.append(f"next {next_kind} {_clipped(phrase.step - next_step, 1)} {preposition}")
    if mention := mentions.get(phrase.step):
        if phrase.start < mention.end and mention.start < phrase.end:
            features.append("itself")
        elif phrase.start >= mention.end:
            features.append(f"follows {distance == 0} {preposition}")
            features.append(f"follows {distance == 0} by {min((phrase.start - mention.end) // 2, 4)}")
        else:
            features.append(f"precedes {distance == 0} {preposition} {_preposition_before(paragraph, mention)}")
            features.append(f"precedes {distance == 0} by {min((mention.start - phrase.end) // 2, 4)}")
    for found in paragraph.mentions.values():
        if phrase.step in found and found[phrase.step].end == phrase.end:
            features.append(f"participant {distance == 0} {found[phrase.step].start == phrase.start}")
    return [f"{arrival.kind} {feature}" for feature in features]
