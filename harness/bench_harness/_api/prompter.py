"""The Prompter seam: from an example to queries, and from their answers to labels or scores."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from bench_harness._api.data import Example, Item
from bench_harness._api.queries import Answer, Lesson, Query


class Shots(Protocol):
    def __call__(self, *, balance_on: str | None = None) -> Sequence[Example]:
        """The run's shots for this item. With `balance_on`, half of them have that label."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Reading:
    """What a prompter makes of the answers. The core turns `scores` into labels; without scores, `labels` stand."""

    scores: Mapping[str, float] | None = None
    labels: tuple[str, ...] = ()
    valid: float = 1.0
    off_list: tuple[str, ...] = ()
    parts: Mapping[str, Mapping[str, float]] | None = None


class Prompter(ABC):
    kinds: frozenset[type[Query]]
    """The kinds of query that it asks."""
    balanced_shots: bool = False
    """Whether shots are balanced between labels unless the user says otherwise."""

    @abstractmethod
    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]: ...

    def follow_up(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer]) -> Sequence[Query]:
        """More queries, given all so far. Called until it returns none."""
        return ()

    @abstractmethod
    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading: ...

    def target(self, example: Example, query: Query) -> str | tuple[str, ...] | None:
        """The right answer to one of this example's queries, as in `Lesson.target`, if there is one."""
        return None

    def training_queries(self, example: Example, rng: Random) -> Iterable[Lesson]:
        """What to train on, asked afresh each epoch. By default, the queries without shots and their targets."""
        for query in self.queries(example.item, no_shots, rng):
            if (target := self.target(example, query)) is not None:
                yield Lesson(query=query, target=target, negative=example.space.kind == "binary" and not example.labels)


def no_shots(*, balance_on: str | None = None) -> Sequence[Example]:
    return ()
