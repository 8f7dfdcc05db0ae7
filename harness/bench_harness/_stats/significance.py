"""Intervals and paired tests from stored resamples. Plain Python, so that leaderboards start fast."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import fmean, quantiles

from bench_harness._util.yaml import Record, later

LEAST_P = 1e-6
NEGLIGIBLE_BIAS = 0.25
"""How far the mean of a number's resamples may lie from the number, in standard errors, before they are moved."""
_ROUNDING = 1e-6
"""Resamples are stored with seven decimals, so a smaller bias than this is only their rounding."""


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


def interval(value: float, resamples: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    """The 95% interval of a number, from its resamples. If these all lie between 0 and 1, so does the interval."""
    low, high = _central_range(_centred(resamples, value))
    if low is None or high is None:
        return None, None
    if min(resamples) >= 0 and max(resamples) <= 1:
        return max(low, 0.0), min(high, 1.0)
    return low, high


def _centred(resamples: Sequence[float], value: float) -> Sequence[float]:
    """The resamples, moved so that their mean is the value, unless it is near that already.

    A resample repeats some examples and lacks others. That lowers a number such as macro F1 over rare labels, and
    with many labels nearly every resample would lie below the number itself.
    """
    if len(resamples) < 2:
        return resamples
    bias = fmean(resamples) - value
    if abs(bias) <= max(NEGLIGIBLE_BIAS * _deviation(resamples), _ROUNDING):
        return resamples
    return [resample - bias for resample in resamples]


def _deviation(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sqrt(fmean([(value - mean) ** 2 for value in values]))


def _central_range(values: Sequence[float]) -> tuple[float, float] | tuple[None, None]:
    if len(values) < 2:
        return None, None
    cuts = quantiles(values, n=40, method="inclusive")
    return cuts[0], cuts[-1]


def paired(difference: float, first: Sequence[float | None], second: Sequence[float | None]) -> Difference:
    """A two-sided test of the observed difference, from two systems' values on the same resamples."""
    pairs = zip(first, second, strict=False)
    gaps = _centred([a - b for a, b in pairs if a is not None and b is not None], difference)
    if not gaps:
        return Difference(difference=difference)
    tail = min(sum(gap <= 0 for gap in gaps), sum(gap >= 0 for gap in gaps))
    low, high = _central_range(gaps)
    p = min(1.0, 2 * (tail + 1) / (len(gaps) + 1))
    # Counting stops at one in the resamples, which a correction for fifty tests would lift past 5%.
    if tail == 0 and (deviation := _deviation(gaps)):
        normal_p = erfc(abs(fmean(gaps)) / (deviation * sqrt(2)))
        p = min(p, max(LEAST_P, normal_p))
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
