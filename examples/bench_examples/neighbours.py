"""A trainable model: a vote among the training examples that share most word pairs."""

import heapq
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from bench_harness import Answer, Classify, Component, Context, Model, Options, Query, Training, hookimpl, option


class NeighbourOptions(Options):
    k: int = option(5, "The examples that vote.", affects="answers", ge=1)  # Another k needs no new fit.


def word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *text.lower().split()]))


class Neighbours(Model):
    kinds = trainable = needs_fit = frozenset({Classify})
    traits = frozenset({"closed-labels", "fixed-labels"})

    def __init__(self, options: NeighbourOptions, context: Context) -> None:
        self.k = options.k

    def fingerprint(self) -> Mapping[str, Any]:
        return {}  # Nothing but the options and the data decides an answer, so it can be cached.

    def fit(self, training: Training) -> Mapping[str, Any]:
        lessons = [(lesson.query.prompt.text, lesson.target) for lesson in training.lessons(0)]
        (training.folder / "lessons.json").write_text(json.dumps(lessons), encoding="utf-8")
        return {}

    def restore(self, folder: Path) -> None:
        lessons = json.loads((folder / "lessons.json").read_bytes())
        self.known = [(word_pairs(text), labels) for text, labels in lessons]

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        for position, query in enumerate(queries):
            assert isinstance(query, Classify)
            pairs = word_pairs(query.prompt.text)
            nearest = heapq.nlargest(self.k, self.known, key=lambda x: len(pairs & x[0]) / len(pairs | x[0]))
            votes = {name: sum(name in labels for _, labels in nearest) for name in query.item.space.names}
            yield position, Answer(scores={name: count / len(nearest) for name, count in votes.items()})


@hookimpl
def bench_models() -> list[Component[Model]]:
    return [Component(name="neighbours", build=Neighbours, options=NeighbourOptions, summary="k nearest neighbours")]
