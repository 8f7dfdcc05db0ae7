"""Numbers as text."""

from bench_harness._store.records import Estimate

_TITLES = {"precision": "P", "recall": "R", "f1": "F1", "auc": "AUC", "balanced_accuracy": "bal. acc."}


def title_of(metric: str) -> str:
    return _TITLES.get(metric, metric.replace("_", " ").replace("f1", "F1"))


def percent(value: float | None, sign: str = "") -> str:
    return "" if value is None else f"{100 * value:{sign}.1f}"


def span(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{percent(low)}{' to ' if low < 0 else '–'}{percent(high)}"


def with_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return ""
    return percent(estimate.value) + (f" ({span(estimate.low, estimate.high)})" if estimate.low is not None else "")


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"
