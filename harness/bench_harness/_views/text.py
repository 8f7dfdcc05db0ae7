"""Numbers as text, and users' text kept as text wherever it is written."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from bench_harness._records import Estimate

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
_LATEX |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", **{c: f"\\{c}" for c in "&%$#_{}"}}
_TITLES = {"precision": "P", "recall": "R", "f1": "F1", "auc": "AUC", "balanced_accuracy": "bal. acc."}


def printable(text: object) -> str:
    """With control characters spelt out, so that none can steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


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


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        return "'" * bool(re.match(r"\s*[=+\-@]|[\t\r]", value)) + printable(value)

    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return out.getvalue()


def markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#!{}])", r"\\\1", " ".join(printable(text).split()))


def latex(text: str) -> str:
    return "".join(_LATEX.get(c, c) for c in " ".join(printable(text).split())).replace("–", "--")
