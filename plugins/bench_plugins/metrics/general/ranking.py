"""AUC and average precision, over all (example, label) cells."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csr_array
from typing_extensions import override

from bench_harness import Array, Outcomes, ratio
from bench_plugins.metrics.general.labels import FixedLabels

CELLS_AT_ONCE = 2_000_000


class Ranking(FixedLabels):
    """How well the scores put true labels above false ones, whatever the threshold."""

    directions = {"auc": "higher", "average_precision": "higher"}
    needs_scores = True
    by_label = True

    @override
    def measure(self, outcomes: Outcomes) -> Mapping[str, float]:
        one_group = np.zeros(len(outcomes.examples), dtype=int)
        drawn_once = np.ones((1, 1))
        values = self.resampler(outcomes, one_group)(drawn_once)
        return {name: float(value[0]) for name, value in values.items()}

    @override
    def resampler(self, outcomes: Outcomes, groups: Array) -> Callable[[Array], Mapping[str, Array]]:
        gold = outcomes.gold.ravel()
        owners = np.repeat(groups, len(outcomes.labels))
        levels = _levels(outcomes.scores.ravel(), gold)
        shape = (levels.max() + 1, groups.max() + 1)

        def by_level_and_group(cells: Array) -> csr_array:
            return csr_array((np.ones(cells.sum()), (levels[cells], owners[cells])), shape=shape)

        positives = by_level_and_group(gold)
        negatives = by_level_and_group(~gold)

        def resample(draws: Array) -> Mapping[str, Array]:
            batches = min(len(draws), 1 + len(draws) * shape[0] // CELLS_AT_ONCE)
            values = [_from_levels(positives @ part.T, negatives @ part.T) for part in np.array_split(draws, batches)]
            return dict(zip(self.directions, np.hstack(values), strict=True))

        return resample


def _levels(scores: Array, gold: Array) -> Array:
    """Each cell's rank, the highest score first. Neighbouring scores that only negatives have share one."""
    _, ranks = np.unique(-scores, return_inverse=True)
    has_positive = np.bincount(ranks, weights=gold) > 0
    follows_positive = np.append(True, has_positive[:-1])
    merged = np.cumsum(has_positive | follows_positive) - 1
    return np.asarray(merged[ranks])


def _from_levels(positives: Array, negatives: Array) -> Array:
    """Both numbers, from counts that have a row per score, highest first, and a column per resample."""
    hits = positives.cumsum(axis=0)
    false_alarms = negatives.cumsum(axis=0)
    with np.errstate(invalid="ignore"):
        auc = (negatives * (hits - positives / 2)).sum(axis=0) / (hits[-1] * false_alarms[-1])
        average_precision = (positives * ratio(hits, hits + false_alarms)).sum(axis=0) / hits[-1]
    return np.stack([auc, average_precision])
