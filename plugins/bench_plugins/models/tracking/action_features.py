"""The features with which `grid-tagger` tells what a step does to a participant."""

from collections.abc import Iterator

import numpy as np

from bench_harness import Array
from bench_plugins.models.tracking.paragraphs import OUTSIDE, Paragraph, Phrase, clipped, standing_of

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
"""The parts of a paragraph whose mean vectors are features, in the order of their weights."""


def step_features(paragraph: Paragraph, participant: str, step: int) -> list[str]:
    """The names of the features that hold for a participant at a step."""
    mentions = paragraph.mentions[participant]
    standing = standing_of(mentions, step)
    others = {standing_of(found, step) for other, found in paragraph.mentions.items() if other != participant}
    another_is_new = "=" in others or "=>" in others
    features = [
        f"standing {standing}",
        f"from the start {min(step, 3)} {standing}",
        f"to the end {min(len(paragraph.steps) - step, 2)} {standing}",
        f"from the first mention {clipped(step - min(mentions, default=0), 3)}",
        f"from the last mention {clipped(step - max(mentions, default=0), 3)}",
        f"neighbours {step - 1 in mentions} {standing} {step + 1 in mentions}",
        f"others {standing} {another_is_new} {step - 1 in mentions}",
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
    """The names of the further features that hold if the step mentions the participant."""
    step = mention.step
    words = paragraph.steps[step]
    before = paragraph.content_before(mention)
    preposition = paragraph.preposition_before(mention)
    yield f"whole {mention.is_whole} {standing}"
    yield f"opens {before == OUTSIDE} {standing}"
    yield f"preposition {preposition} {'<' in standing}"
    yield f"content before {before}"
    yield f"content before {before} {preposition}"
    yield f"content after {paragraph.content_after(mention)}"
    for offset in (1, 2):
        yield f"left {offset} {paragraph.stem_at(mention.start - offset, step)}"
        yield f"right {offset} {paragraph.stem_at(mention.end - 1 + offset, step)}"
    for position in words:
        yield f"named {paragraph.stems[position]}"
        if not mention.start <= position < mention.end:
            yield f"side {position < mention.start} {paragraph.stems[position]}"
    for other, mentions in paragraph.mentions.items():
        if other != participant and step in mentions:
            yield f"beside {standing} {standing_of(mentions, step)} {mentions[step].start < mention.start}"
            yield f"beside {'<' in standing_of(mentions, step)} {paragraph.preposition_before(mentions[step])}"


def step_vector(paragraph: Paragraph, participant: str, step: int) -> Array:
    """The encoder's features of a participant at a step: a vector for each of `VIEWS`, or zeros if it lacks one."""
    views = dict(_views(paragraph, participant, step))
    lacking = np.zeros(paragraph.vectors.shape[1], dtype=np.float32)
    return np.concatenate([views.get(name, lacking) for name in VIEWS])


def _views(paragraph: Paragraph, participant: str, step: int) -> Iterator[tuple[str, Array]]:
    """Those of the `VIEWS` that a participant has at a step, each with its vector."""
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
