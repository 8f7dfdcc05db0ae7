"""Intervals and paired tests from stored resamples. Plain Python, so that leaderboards start fast."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import fmean, quantiles

from bench_harness._util.yaml import Record, later

LEAST_P = 1e-6


class Difference(Record):
    """A difference with its 95% interval and two-sided p-value. Under ten groups it has neither."""

    difference: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


class Change(Difference):
    """One number in two runs or slices. The difference is the first less the second."""

    first: float
    second: float
    unit: str = later("")
    """Empty for a fraction."""


def interval(resamples: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    """The central 95% of the resamples."""
    if len(resamples) < 2:
        return None, None
    cuts = quantiles(resamples, n=40, method="inclusive")
    return cuts[0], cuts[-1]


def paired(difference: float, first: Sequence[float | None], second: Sequence[float | None]) -> Difference:
    """A two-sided test of a difference, from two systems' values on the same resamples."""
    gaps = [a - b for a, b in zip(first, second, strict=False) if a is not None and b is not None]
    if not gaps:
        return Difference(difference=difference)
    tail = min(sum(gap <= 0 for gap in gaps), sum(gap >= 0 for gap in gaps))
    low, high = interval(gaps)
    p = min(1.0, 2 * (tail + 1) / (len(gaps) + 1))
    if tail == 0:
        # Counting stops at one in the resamples, which a correction for fifty tests would lift past 5%.
        mean = fmean(gaps)
        if variance := fmean((gap - mean) ** 2 for gap in gaps):
            p = min(p, max(LEAST_P, erfc(abs(mean) / sqrt(2 * variance))))
    return Difference(difference=difference, low=low, high=high, p=p)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number, by Holm's step-down method."""
    adjusted = list(p_values)
    largest = 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=lambda index: p_values[index])):
        tests_left = len(p_values) - step
        largest = max(largest, min(1.0, tests_left * p_values[index]))
        adjusted[index] = largest
    return adjusted
