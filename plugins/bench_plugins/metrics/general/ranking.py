"""AUC and average precision, over all (example, label) cells."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csr_array

from bench_harness import Array, Outcomes, ratio
from bench_plugins.metrics.general.labels import FixedLabels

CELLS_AT_ONCE = 2_000_000


class Ranking(FixedLabels):
    directions = {"auc": "higher", "average_precision": "higher"}
    needs_scores = True
    by_label = True

    def measure(self, outcomes: Outcomes) -> Mapping[str, float]:
        values = self.resampler(outcomes, np.zeros(len(outcomes.examples), dtype=int))(np.ones((1, 1)))
        return {name: float(value[0]) for name, value in values.items()}

    def resampler(self, outcomes: Outcomes, groups: Array) -> Callable[[Array], Mapping[str, Array]]:
        gold, owners = outcomes.gold.ravel(), np.repeat(groups, len(outcomes.labels))
        levels = np.unique(-outcomes.scores.ravel(), return_inverse=True)[1]
        # Neighbouring scores that only negatives have can share a level: neither number changes.
        has_positive = np.bincount(levels, weights=gold) > 0
        levels = np.cumsum(has_positive | np.append(True, has_positive[:-1]))[levels] - 1
        shape = (levels.max() + 1, groups.max() + 1)
        tables = [
            csr_array((np.ones(cells.sum()), (levels[cells], owners[cells])), shape=shape) for cells in (gold, ~gold)
        ]

        def resample(draws: Array) -> Mapping[str, Array]:
            parts = np.array_split(draws, min(len(draws), 1 + len(draws) * shape[0] // CELLS_AT_ONCE))
            values = np.hstack([_from_levels(*(table @ part.T for table in tables)) for part in parts])
            return dict(zip(self.directions, values, strict=True))

        return resample


def _from_levels(positives: Array, negatives: Array) -> Array:
    """Both numbers, from counts that have a row per score, highest first, and a column per resample."""
    hits, false_alarms = positives.cumsum(axis=0), negatives.cumsum(axis=0)
    with np.errstate(invalid="ignore"):
        auc = (negatives * (hits - positives / 2)).sum(axis=0) / (hits[-1] * false_alarms[-1])
        average_precision = (positives * ratio(hits, hits + false_alarms)).sum(axis=0) / hits[-1]
    return np.stack([auc, average_precision])
