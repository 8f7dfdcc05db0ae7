"""Metrics that are the mean of a number for each example."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping

import numpy as np

from bench_harness import Array, Context, CountMetric, Options, Outcomes


class _Mean(CountMetric):
    def __init__(self, options: Options, context: Context) -> None:
        pass

    @abstractmethod
    def values(self, outcomes: Outcomes) -> Array: ...

    def counts(self, outcomes: Outcomes) -> Array:
        return np.column_stack([self.values(outcomes), np.ones(len(outcomes.examples))])

    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        return dict.fromkeys(self.directions, totals[:, 0] / totals[:, 1])


class Accuracy(_Mean):
    directions = {"accuracy": "higher"}

    def values(self, outcomes: Outcomes) -> Array:
        return outcomes.correct


class ExactMatch(Accuracy):
    directions = {"exact_match": "higher"}


class Valid(_Mean):
    directions = {"valid": "higher"}

    def values(self, outcomes: Outcomes) -> Array:
        return np.array([prediction.valid for prediction in outcomes.predictions])


class TokenF1(_Mean):
    directions = {"token_f1": "higher"}

    def values(self, outcomes: Outcomes) -> Array:
        pairs = zip(outcomes.examples, outcomes.predictions, strict=True)
        return np.array([max(_overlap(" ".join(p.labels), gold) for gold in x.labels or [""]) for x, p in pairs])


def _overlap(first: str, second: str) -> float:
    a, b = (Counter(re.findall(r"\w+", text.casefold())) for text in (first, second))
    return 2 * (a & b).total() / (a.total() + b.total()) if a or b else float(first.strip() == second.strip())
