"""The built-in metrics."""

from typing import Any, Literal

from bench_harness import Component, Options, hookimpl, option


class CalibrationOptions(Options):
    bins: int = option(10, "Bins of equal width for the calibration error.", ge=1, le=1000)


class ClusterOptions(Options):
    linkage: Literal["average", "single"] = option(
        "average", "average: merge chains while their mean pair score passes the threshold. single: one pair will do."
    )
    singletons: bool = option(True, "Count chains of one mention. The CoNLL-2012 task did not.")


@hookimpl
def bench_metrics() -> list[Component[Any]]:
    def metric(name: str, build: str, summary: str, options: type[Options] = Options) -> Component[Any]:
        return Component(name=name, build=f"{__name__}.{build}", summary=summary, options=options)

    return [
        metric("f1", "labels:MicroF1", "Precision, recall and F1 over all positive labels"),
        metric("macro-f1", "labels:MacroF1", "Precision, recall and F1, averaged over labels"),
        metric("weighted-f1", "labels:WeightedF1", "F1 averaged over labels, by their support"),
        metric("balanced-accuracy", "labels:BalancedAccuracy", "The mean recall of the classes"),
        metric("accuracy", "answers:Accuracy", "The share of examples that are right"),
        metric("exact-match", "answers:ExactMatch", "The share with just the gold labels, or a gold text"),
        metric("token-f1", "answers:TokenF1", "Word overlap with the nearest gold text"),
        metric("valid", "answers:Valid", "The share of answers that could be read"),
        metric("auc", "ranking:Ranking", "Area under the ROC curve, and average precision"),
        metric("calibration", "calibration:Calibration", "Calibration error and Brier score", CalibrationOptions),
        metric("clusters", "clusters:Clusters", "MUC, B-cubed, CEAF-e, LEA and CoNLL F1", ClusterOptions),
    ]
