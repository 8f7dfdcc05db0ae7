"""Finding the places of a paragraph's participants, once their paths are known."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from bench_harness import Array
from bench_plugins.metrics.tracking.summaries import UNKNOWN_FORM, normal_place
from bench_plugins.models.tracking.grids import UNKNOWN, Phase, arrivals
from bench_plugins.models.tracking.linear import Design, Vocabulary
from bench_plugins.models.tracking.paragraphs import Paragraph
from bench_plugins.models.tracking.place_features import (
    Arrival,
    phrase_features,
    place_features,
    unknown_place_features,
)

VECTOR_WEIGHT = 0.5
"""The vectors of places are scaled down by this, because the encoder says less about places than about actions."""
OWN_PLACE = "own"
"""The hint that a place is the one where the participant already is."""

Paths = Mapping[str, Sequence[Phase]]
Places = dict[str, dict[int, str]]
"""For each participant, the places that it has been given so far, by the step of its arrival."""


def scored_form(place: str) -> str:
    """A place in the form in which the metric compares places."""
    return UNKNOWN_FORM if place == UNKNOWN else normal_place(place)


def in_order(paths: Paths, places: Places) -> Iterator[Arrival]:
    """The arrivals, step by step. The caller adds each one's place to `places`, which gives later ones their hints.

    Each participant's latest place has a hint. For the arriving participant that is `OWN_PLACE`. For any other it is
    what this step does to that one.
    """
    needed = [(step, participant) for participant, path in paths.items() for step in arrivals(path)]
    for step, participant in sorted(needed):
        hints = defaultdict(list)
        for other, known in places.items():
            if step == 0 or not known:
                continue
            latest_place = known[max(known)]
            hint = OWN_PLACE if other == participant else paths[other][step - 1].name
            hints[scored_form(latest_place)].append(hint)
        yield Arrival(participant=participant, step=step, path=paths[participant], hints=hints)


class Candidates:
    """The places that a paragraph offers: the unknown one, and then each of its phrases."""

    def __init__(self, paragraph: Paragraph) -> None:
        self._paragraph = paragraph
        phrases = list(paragraph.places)
        self.texts = [UNKNOWN, *map(paragraph.written, phrases)]
        self.forms = [scored_form(UNKNOWN), *paragraph.places.values()]
        self._features = {phrase: phrase_features(paragraph, phrase) for phrase in phrases}
        self.vectors: Array = np.zeros((len(self.texts), 2 * paragraph.vectors.shape[1]), dtype=np.float32)
        for row, phrase in enumerate(phrases, 1):
            ends = paragraph.vectors[[phrase.start, phrase.end - 1]]
            self.vectors[row] = ends.ravel() * VECTOR_WEIGHT

    def features(self, arrival: Arrival) -> list[list[str]]:
        """The features of each candidate as the place of this arrival."""
        rows = [own + place_features(self._paragraph, arrival, phrase) for phrase, own in self._features.items()]
        return [unknown_place_features(self._paragraph, arrival), *rows]


@dataclass(frozen=True, kw_only=True)
class Question:
    """An arrival's candidates, with their features."""

    candidates: Candidates
    features: list[list[str]]


def design_of(questions: Sequence[Question], vocabulary: Vocabulary) -> Design:
    """A row for each candidate of each question. The questions about one paragraph share its vectors."""
    starts = {}
    size = 0
    for candidates in dict.fromkeys(question.candidates for question in questions):
        starts[candidates] = size
        size += len(candidates.texts)
    used = [starts[question.candidates] + row for question in questions for row in range(len(question.features))]
    return Design(
        named=vocabulary.matrix([row for question in questions for row in question.features]),
        vectors=np.concatenate([candidates.vectors for candidates in starts]),
        uses=sparse.eye_array(size, format="csr")[used],
    )
