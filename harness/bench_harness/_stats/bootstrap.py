"""Bootstrap intervals over groups, for every metric."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench_harness._api.data import Example
from bench_harness._api.metric import Array, Metric, Outcomes
from bench_harness._stats.significance import interval
from bench_harness._store.records import Estimate

RESAMPLES = 2000
MIN_GROUPS = 10
MAX_GROUPS = 2000


@dataclass(frozen=True, kw_only=True)
class Measured:
    estimates: dict[str, Estimate]
    resamples: Mapping[str, Sequence[float | None]]
    """The draws depend on the groups alone, so the resamples of two runs on the same examples are paired."""


def measure(outcomes: Outcomes, metrics: Iterable[Metric], *, resamples: int = RESAMPLES) -> Measured:
    """Each metric's numbers with their 95% intervals. Under ten groups there are no intervals."""
    groups = _number_groups(outcomes.examples)
    count = int(groups.max()) + 1
    draws = _draw(count, resamples) if count >= MIN_GROUPS and resamples else None
    estimates, kept = {}, {}
    for metric in metrics:
        if metric.needs_scores and not outcomes.has_scores:
            continue
        values = {name: value for name, value in metric.measure(outcomes).items() if math.isfinite(value)}
        blocks = []
        if draws is not None and values:
            resample = metric.resampler(outcomes, groups)
            blocks = [resample(draws[start : start + 250]) for start in range(0, resamples, 250)]
        for name, value in values.items():
            low = high = None
            if blocks:
                drawn = np.concatenate([block[name] for block in blocks]).round(7).tolist()
                kept[name] = [x if math.isfinite(x) else None for x in drawn]
                low, high = interval([x for x in drawn if math.isfinite(x)])
            unit = metric.units.get(name, "")
            estimates[name] = Estimate(value=value, low=low, high=high, better=metric.directions[name], unit=unit)
    return Measured(estimates=estimates, resamples=kept)


def _number_groups(examples: Sequence[Example]) -> Array:
    """Number the groups. Very many are merged at random: blocks of independent groups are independent too."""
    number = {name: i for i, name in enumerate(sorted({example.group for example in examples}))}
    groups = np.array([number[example.group] for example in examples])
    return (
        groups if len(number) <= MAX_GROUPS else np.random.RandomState(0).permutation(len(number))[groups] % MAX_GROUPS
    )


def _draw(groups: int, resamples: int) -> Array:
    # Drawing n - 3 groups, not n, widens a 95% interval by what Student's t and Bessel's correction would.
    # RandomState's stream is frozen, which keeps stored resamples paired across NumPy versions.
    drawn = np.random.RandomState(0).randint(groups, size=(resamples, groups - 3), dtype=np.int64)
    cells = drawn + groups * np.arange(resamples)[:, None]
    return np.bincount(cells.ravel(), minlength=resamples * groups).reshape(resamples, groups).astype(float)
