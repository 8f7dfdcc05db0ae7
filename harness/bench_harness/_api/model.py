"""The Model seam: answers to queries, and fitting."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from bench_harness._api.options import Options
from bench_harness._api.queries import Answer, Lesson, Query

T = TypeVar("T")


class Processes:
    """The processes that share a model's work. This is the case of one; a back end overrides it for several."""

    rank: int = 0
    size: int = 1

    def gather(self, value: T) -> list[T]:
        """Every process's value, on every process, in order of rank."""
        return [value]

    def broadcast(self, value: T) -> T:
        """Rank 0's value."""
        return value


@dataclass(frozen=True, kw_only=True)
class Training:
    """What `Model.fit` works with."""

    lessons: Callable[[int], Sequence[Lesson]]
    """The lessons of an epoch, counted from 0."""
    folder: Path
    """Where the checkpoint goes. It may hold what a killed attempt left."""
    seed: int
    validate: Callable[["Model"], float]
    """A model's score on the tuning data; higher is better. For models with the trait `validates`."""
    fit_member: Callable[["Model"], Path]
    """Fits another model on the same data, or finds its checkpoint. For models made of models."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What the registry built a model from. It is part of every cache and checkpoint key."""

    component: str
    version: str
    options: Options


class Model(ABC):
    """Everything but `answer`, `fit` and `restore` must work without loading weights."""

    kinds: frozenset[type[Query]]
    """The kinds of query that it answers."""
    trainable: frozenset[type[Query]] = frozenset()
    """The kinds that `fit` can learn."""
    needs_fit: frozenset[type[Query]] = frozenset()
    """The kinds that it can answer only once fitted."""
    traits: frozenset[str] = frozenset()
    """For prompters: `masked`, `causal`, `seq2seq`, `chat`. For the core: `validates` if `fit` chooses on the
    tuning data, `closed-labels` if it classifies into none but the labels it was fitted on, and `fixed-labels` if
    it cannot classify into per-row choices or free text."""
    inputs: tuple[str, ...] = ()
    """The inputs that a task must have."""
    processes: Processes = Processes()
    identity: Identity

    @abstractmethod
    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        """Yield each query's position with its answer, in any order, as soon as it is known."""

    def fingerprint(self) -> Mapping[str, Any] | None:
        """What can change an answer besides the options, such as the weights. `None` turns caching off."""
        return None

    def describe(self) -> Mapping[str, Any]:
        """Facts for the run's record, such as the revision and the number of parameters."""
        return {}

    def render(self, query: Query) -> Query:
        """The query as the model would see it, after truncation and any chat template."""
        return query

    def fit(self, training: Training) -> Mapping[str, Any]:
        """Train from the base weights, leave a checkpoint in `training.folder`, and return facts for the record."""
        raise NotImplementedError

    def restore(self, folder: Path) -> None:
        """Answer from this checkpoint from now on. Called after `fit` too. Large weights should load lazily."""
        raise NotImplementedError
