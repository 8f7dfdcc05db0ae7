"""Intervals and paired tests from stored resamples. Plain Python, so that leaderboards start fast."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import fmean, quantiles

from bench_harness._util.yaml import Record

LEAST_P = 1e-6


class Difference(Record):
    difference: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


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
    adjusted, floor = [1.0] * len(p_values), 0.0
    for step, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[i] = floor = max(floor, min(1.0, (len(p_values) - step) * p_values[i]))
    return adjusted
