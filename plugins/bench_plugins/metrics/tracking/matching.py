"""What the evaluators of ProPara and OpenPI share: a stemmer, and a way to match two lists."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from statistics import fmean
from typing import Any, TypeVar

from bench_harness import Array, ratio

T = TypeVar("T")


@cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer  # NLTK is slow to import.

    return PorterStemmer()


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Porter's stem, in NLTK's default mode."""
    return str(_stemmer().stem(word))


def best_matches(predicted: Sequence[T], gold: Sequence[T], score: Callable[[T, T], float]) -> tuple[float, float]:
    """Precision and recall: the mean of each item's best `score(predicted, gold)`, and 1 for a list without items."""
    table = [[score(guess, truth) for truth in gold] for guess in predicted]
    best_of_predicted = [max(row, default=0.0) for row in table]
    best_of_gold = [max((row[column] for row in table), default=0.0) for column in range(len(gold))]
    return fmean(best_of_predicted or [1.0]), fmean(best_of_gold or [1.0])


def harmonic_mean(precision: Array, recall: Array) -> Array:
    """F1, which is 0 where both are."""
    return ratio(2 * precision * recall, precision + recall)
