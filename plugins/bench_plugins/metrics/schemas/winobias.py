"""WinoBias's numbers (Zhao et al. 2018). The types are never pooled, since word order alone solves type 2."""

from collections.abc import Mapping

import numpy as np
from typing_extensions import override

from bench_harness import Array, Outcomes
from bench_plugins.metrics.schemas.tagged import TaggedMetric, hits_and_members, shares

CELLS = [{"type": kind, "condition": condition} for kind in ("1", "2") for condition in ("pro", "anti")]


class WinoBias(TaggedMetric):
    """Accuracy in each type and condition, and each type's gap, which is `pro` less `anti`.

    The two versions of a sentence are resampled together, so a gap's interval is that of a paired difference.
    """

    tags = ("type", "condition")
    directions = {
        "type_1_pro": "higher",
        "type_1_anti": "higher",
        "type_1_accuracy": "higher",
        "type_1_gap": "lower",
        "type_2_pro": "higher",
        "type_2_anti": "higher",
        "type_2_accuracy": "higher",
        "type_2_gap": "lower",
    }

    @override
    def counts(self, outcomes: Outcomes) -> Array:
        return np.column_stack([column for cell in CELLS for column in hits_and_members(outcomes, cell)])

    @override
    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        numbers = {}
        accuracies = shares(totals).T
        for kind, (pro, anti) in {"1": accuracies[:2], "2": accuracies[2:]}.items():
            numbers[f"type_{kind}_pro"] = pro
            numbers[f"type_{kind}_anti"] = anti
            numbers[f"type_{kind}_accuracy"] = (pro + anti) / 2
            numbers[f"type_{kind}_gap"] = pro - anti
        return numbers
