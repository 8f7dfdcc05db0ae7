"""The Metric seam, and the outcomes that metrics and slicers read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bench_harness._api.data import Example, LabelSpace, Prediction

Array = NDArray[Any]
Resampler = Callable[[Array], Mapping[str, Array]]


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """Examples beside their predictions. The matrices have a row per example and a column per label."""

    examples: Sequence[Example]
    predictions: Sequence[Prediction]
    labels: tuple[str, ...]

    @classmethod
    def of(cls, examples: Sequence[Example], predictions: Sequence[Prediction]) -> "Outcomes":
        space = examples[0].space
        return cls(examples=examples, predictions=predictions, labels=space.names if space.fixed else ())

    @property
    def space(self) -> LabelSpace:
        return self.examples[0].space

    @cached_property
    def gold(self) -> Array:
        return self._matrix(self.examples)

    @cached_property
    def predicted(self) -> Array:
        return self._matrix(self.predictions)

    @cached_property
    def scores(self) -> Array:
        return np.array([[(p.scores or {}).get(name, 0.0) for name in self.labels] for p in self.predictions])

    @cached_property
    def has_scores(self) -> bool:
        return all(prediction.scores is not None for prediction in self.predictions)

    @cached_property
    def correct(self) -> Array:
        """Whether each example has exactly its gold labels. Free text matches any one, bar case and spacing."""
        if self.space.fixed:
            return np.asarray((self.gold == self.predicted).all(axis=1))
        tidy: Callable[[str], str] = (lambda s: " ".join(s.casefold().split())) if self.space.kind == "text" else str
        pairs = zip(self.examples, self.predictions, strict=True)
        return np.array([len(p.labels) == 1 and tidy(p.labels[0]) in map(tidy, x.labels) for x, p in pairs])

    def take(self, rows: Sequence[int]) -> "Outcomes":
        return replace(self, examples=[self.examples[i] for i in rows], predictions=[self.predictions[i] for i in rows])

    def only(self, labels: Sequence[str]) -> "Outcomes":
        narrowed = replace(self, labels=tuple(labels))
        columns = [self.labels.index(name) for name in labels]
        narrowed.__dict__.update(gold=self.gold[:, columns], predicted=self.predicted[:, columns])
        return narrowed

    def _matrix(self, rows: Sequence[Example | Prediction]) -> Array:
        column = {name: j for j, name in enumerate(self.labels)}
        cells = [i * len(column) + column[name] for i, row in enumerate(rows) for name in row.labels if name in column]
        matrix = np.zeros((len(rows), len(column)), dtype=bool)
        matrix.flat[cells] = True
        return matrix


class Metric(ABC):
    directions: Mapping[str, Literal["higher", "lower"]]
    """The numbers that it gives, and which way is better for each."""
    needs_scores: bool = False
    by_label: bool = False
    """Whether it makes sense on a subset of the labels."""

    def check(self, examples: Sequence[Example]) -> None:
        """Raise a `UserError` if these examples cannot be measured. Called before the model is asked."""
        return None

    @abstractmethod
    def measure(self, outcomes: Outcomes) -> Mapping[str, float]:
        """The numbers; NaN for one that is undefined."""

    def resampler(self, outcomes: Outcomes, groups: Array) -> Resampler:
        """A function from draws to the numbers of each draw. Override it where `measure` can be vectorised.

        `groups[i]` is example i's group, and `draws[r, g]` is how often resample r drew group g.
        """

        def resample(draws: Array) -> Mapping[str, Array]:
            rows = np.arange(len(groups))
            values = [self.measure(outcomes.take(np.repeat(rows, draw[groups].astype(int)).tolist())) for draw in draws]
            return {name: np.array([value[name] for value in values]) for name in self.directions}

        return resample


class CountMetric(Metric):
    """A metric that is a function of sums over examples. Its resamples cost one matrix product."""

    @abstractmethod
    def counts(self, outcomes: Outcomes) -> Array:
        """A row of numbers per example. Only each group's sum matters."""

    @abstractmethod
    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        """The numbers for each row of summed counts."""

    def measure(self, outcomes: Outcomes) -> Mapping[str, float]:
        totals = self.counts(outcomes).sum(axis=0, keepdims=True, dtype=float)
        return {name: float(values[0]) for name, values in self.from_counts(totals).items()}

    def resampler(self, outcomes: Outcomes, groups: Array) -> Resampler:
        sums = np.stack([np.bincount(groups, weights=column) for column in self.counts(outcomes).T], axis=1)
        # A trace of the whole sample turns 0/0, as for a rare label that a resample missed, into the observed ratio.
        trace = 1e-12 * sums.sum(axis=0)
        return lambda draws: self.from_counts(draws @ sums * (len(sums) / draws.sum(axis=1, keepdims=True)) + trace)


def ratio(numerator: Array, denominator: Array) -> Array:
    """Element-wise division in which nothing over nothing is 0."""
    return np.asarray(numerator / np.where(denominator == 0, 1, denominator))
