"""Metrics for labels and free text, on any task."""

from typing import Any

from bench_harness import Component, Options, option


class CalibrationOptions(Options):
    bins: int = option(10, "Bins of equal width for the calibration error.", ge=1, le=1000)


COMPONENTS: list[Component[Any]] = [
    Component(
        name="f1",
        build=f"{__name__}.labels:MicroF1",
        summary="Precision, recall and F1 over all positive labels",
        revision="0.1.0",
    ),
    Component(
        name="macro-f1",
        build=f"{__name__}.labels:MacroF1",
        summary="Precision, recall and F1, averaged over labels",
        revision="0.1.0",
    ),
    Component(
        name="weighted-f1",
        build=f"{__name__}.labels:WeightedF1",
        summary="F1 averaged over labels, by their support",
        revision="0.1.0",
    ),
    Component(
        name="balanced-accuracy",
        build=f"{__name__}.labels:BalancedAccuracy",
        summary="The mean recall of the classes",
        revision="0.1.0",
    ),
    Component(
        name="accuracy",
        build=f"{__name__}.answers:Accuracy",
        summary="The share of examples that are right",
        revision="0.1.0",
    ),
    Component(
        name="exact-match",
        build=f"{__name__}.answers:ExactMatch",
        summary="The share with just the gold labels, or a gold text",
        revision="0.1.0",
    ),
    Component(
        name="token-f1",
        build=f"{__name__}.answers:TokenF1",
        summary="Word overlap with the nearest gold text",
        revision="0.1.0",
    ),
    Component(
        name="valid",
        build=f"{__name__}.answers:Valid",
        summary="The share of answers that could be read",
        revision="0.1.0",
    ),
    Component(
        name="auc",
        build=f"{__name__}.ranking:Ranking",
        summary="Area under the ROC curve, and average precision",
        revision="0.1.0",
    ),
    Component(
        name="calibration",
        build=f"{__name__}.calibration:Calibration",
        summary="Calibration error and Brier score",
        options=CalibrationOptions,
        revision="0.1.0",
    ),
]
