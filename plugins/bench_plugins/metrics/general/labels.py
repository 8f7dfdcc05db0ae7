"""Metrics of hits, predictions and gold, label by label. What is 0/0 counts as 0, as in scikit-learn."""

from collections.abc import Mapping, Sequence

import numpy as np

from bench_harness import Array, Context, CountMetric, Example, Metric, Options, Outcomes, UserError, ratio


class FixedLabels(Metric):
    """A metric that needs every example to have the same labels."""

    def __init__(self, options: Options, context: Context) -> None:
        pass

    def check(self, examples: Sequence[Example]) -> None:
        if not examples[0].space.fixed:
            raise UserError(f"{', '.join(self.directions)} can be measured only on a fixed set of labels.")


class _LabelMetric(FixedLabels, CountMetric):
    by_label = True

    def counts(self, outcomes: Outcomes) -> Array:
        return np.hstack([outcomes.gold & outcomes.predicted, outcomes.predicted, outcomes.gold])


def _scores(totals: Array) -> dict[str, Array]:
    hits, predicted, gold = np.split(totals, 3, axis=1)
    return {"precision": ratio(hits, predicted), "recall": ratio(hits, gold), "f1": ratio(2 * hits, predicted + gold)}


class MicroF1(_LabelMetric):
    directions = {"precision": "higher", "recall": "higher", "f1": "higher"}

    def counts(self, outcomes: Outcomes) -> Array:
        return np.asarray(super().counts(outcomes).reshape(len(outcomes.examples), 3, -1).sum(axis=2))

    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        return {name: values[:, 0] for name, values in _scores(totals).items()}


class MacroF1(_LabelMetric):
    directions = {"macro_precision": "higher", "macro_recall": "higher", "macro_f1": "higher"}

    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        return {f"macro_{name}": values.mean(axis=1) for name, values in _scores(totals).items()}


class WeightedF1(_LabelMetric):
    directions = {"weighted_f1": "higher"}

    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        support = np.split(totals, 3, axis=1)[2]
        return {"weighted_f1": ratio((_scores(totals)["f1"] * support).sum(axis=1), support.sum(axis=1))}


class BalancedAccuracy(_LabelMetric):
    directions = {"balanced_accuracy": "higher"}
    by_label = False

    def counts(self, outcomes: Outcomes) -> Array:
        gold, predicted = outcomes.gold, outcomes.predicted
        if not outcomes.space.exclusive:
            gold, predicted = np.hstack([gold, ~gold]), np.hstack([predicted, ~predicted])
        return np.hstack([gold & predicted, gold])

    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        hits, gold = np.split(totals, 2, axis=1)
        return {"balanced_accuracy": ratio(hits, gold).sum(axis=1) / (gold > 0).sum(axis=1)}
