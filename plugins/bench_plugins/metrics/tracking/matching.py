"""How the evaluators of ProPara and OpenPI match a predicted list with a gold one."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import TypeVar

from bench_harness import Array, ratio

T = TypeVar("T")


def best_matches(predicted: Sequence[T], gold: Sequence[T], score: Callable[[T, T], float]) -> tuple[float, float]:
    """The precision and the recall of a predicted list.

    Each item of one list takes its best `score(predicted, gold)` against the other list, and those scores are averaged.
    An empty list has a mean of 1.
    """
    table = [[score(guess, truth) for truth in gold] for guess in predicted]
    best_of_predicted = [max(row, default=0.0) for row in table]
    best_of_gold = [max((row[column] for row in table), default=0.0) for column in range(len(gold))]
    return fmean(best_of_predicted or [1.0]), fmean(best_of_gold or [1.0])


def harmonic_mean(precision: Array, recall: Array) -> Array:
    """The F1 of a precision and a recall. It is 0 where both are 0."""
    return ratio(2 * precision * recall, precision + recall)
