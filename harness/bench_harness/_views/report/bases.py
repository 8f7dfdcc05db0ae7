"""What a precision, a recall or an F1 is a share of, which is not the number of examples.

The metrics of labels count nothing over nothing as 0, which a reader would take for a measured failure.
"""

from dataclasses import dataclass

from bench_harness._api.metric import Outcomes


@dataclass(frozen=True, kw_only=True)
class Basis:
    """How many cases a number rests on. With none, it is undefined."""

    cases: int
    words: str = ""
    """Such as `3 of 4 predicted`. Empty where the cases are the examples."""


def basis_of(metric: str, outcomes: Outcomes) -> Basis:
    """The basis of a number in some outcomes."""
    measure = metric.removeprefix("macro_").removeprefix("weighted_")
    if not outcomes.labels or measure not in ("precision", "recall", "f1"):
        return Basis(cases=len(outcomes.examples))
    gold = int(outcomes.gold.sum())
    predicted = int(outcomes.predicted.sum())
    hits = int((outcomes.gold & outcomes.predicted).sum())
    if measure == "precision" and not predicted:
        return Basis(cases=0, words="none predicted")
    if measure == "recall" and not gold:
        return Basis(cases=0, words="none in the gold")
    if metric == "precision":
        return Basis(cases=predicted, words=f"{hits:,} of {predicted:,} predicted")
    if metric == "recall":
        return Basis(cases=gold, words=f"{hits:,} of {gold:,} gold")
    cases = {"precision": predicted, "recall": gold, "f1": gold + predicted}[measure]
    if metric.startswith("weighted_"):
        cases = min(cases, gold)
    return Basis(cases=cases, words=f"{gold:,} gold, {predicted:,} predicted")
