"""How well scores serve as probabilities."""

from collections.abc import Mapping

import numpy as np
from typing_extensions import override

from bench_harness import Array, Context, CountMetric, Outcomes
from bench_plugins.metrics.general import CalibrationOptions
from bench_plugins.metrics.general.labels import FixedLabels


class Calibration(FixedLabels, CountMetric):
    """Judges one-of labels by the top label's score, and other kinds by the score of every label."""

    directions = {"calibration_error": "lower", "brier": "lower"}
    needs_scores = True

    def __init__(self, options: CalibrationOptions, context: Context) -> None:
        self._bins = options.bins

    @override
    def counts(self, outcomes: Outcomes) -> Array:
        # The columns are the squared error, the number of cells, and each bin's sum of score less truth.
        scores = outcomes.scores
        gold = outcomes.gold
        rows = np.arange(len(outcomes.examples))[:, None]
        counts = np.zeros((len(rows), 2 + self._bins))
        if scores.min() < 0 or scores.max() > 1:
            return np.full_like(counts, np.nan)
        counts[:, 0] = ((scores - gold) ** 2).sum(axis=1)
        if outcomes.space.exclusive:
            top = scores.argmax(axis=1, keepdims=True)
            scores = scores[rows, top]
            gold = gold[rows, top]
        counts[:, 1] = scores.shape[1]
        inner_edges = np.linspace(0, 1, self._bins + 1)[1:-1]
        bins = np.searchsorted(inner_edges, scores)
        np.add.at(counts, (rows, 2 + bins), scores - gold)
        return counts

    @override
    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        return {
            "calibration_error": abs(totals[:, 2:]).sum(axis=1) / totals[:, 1],
            "brier": totals[:, 0] / totals[:, 1],
        }
