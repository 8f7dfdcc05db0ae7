"""Charts of runs on the same examples, drawn by matplotlib."""

import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench_harness._analysis.slicing import Slicing
from bench_harness._store.records import Estimate
from bench_harness._store.runs import Run
from bench_harness._util.errors import import_extra
from bench_harness._util.text import printable
from bench_harness._views.numbers import percent, title_of

Named = Mapping[str, Run]
MOST_SLICES = 25
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.25,
    "svg.fonttype": "none",
    "svg.hashsalt": "bench",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Chart:
    title: str
    figure: Any

    def saved(self, form: str) -> bytes:
        out = io.BytesIO()
        self.figure.savefig(
            out, format=form, metadata={"Date" if form == "svg" else "CreationDate": None, "Creator": None}
        )
        return out.getvalue()


@contextmanager
def chart_style() -> Iterator[None]:
    """Charts are drawn and saved within this."""
    import warnings

    matplotlib = import_extra("matplotlib", extra="charts")
    with (
        matplotlib.rc_context({**STYLE, "axes.prop_cycle": matplotlib.cycler(color=COLOURS)}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")  # The viewer's fonts draw the SVG.
        yield


def _label(text: str, width: int = 34) -> str:
    return textwrap.fill(printable(text)[:100], width)


def _axes(x: str, y: str, height: float = 3.6) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(5.6, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def _done(title: str, axes: Any, legend: Mapping[str, Any]) -> Chart:
    if legend:
        labels = [_label(name, 42) for name in legend]
        axes.figure.set_figheight(axes.figure.get_figheight() + 0.1 * len(labels))
        axes.figure.legend(list(legend.values()), labels, loc="outside lower center", ncols=2, frameon=False)
    return Chart(title, axes.figure)


def _bars(estimates: Sequence[Estimate]) -> tuple[Any, Any]:
    """Percentages, and the lengths of their error bars."""
    values, lows, highs = (
        100 * np.array([getattr(x, end) for x in estimates], dtype=float) for end in ("value", "low", "high")
    )
    return values, np.nan_to_num([values - lows, highs - values]).clip(0)


def scores(runs: Named, metric: str) -> Chart:
    ranked = sorted(
        (name for name in runs if metric in runs[name].metrics), key=lambda name: runs[name].metrics[metric].value
    )
    axes = _axes(f"{title_of(metric)} (%)", "", 1 + 0.32 * len(ranked))
    values, errors = _bars([runs[name].metrics[metric] for name in ranked])
    axes.errorbar(values, range(len(ranked)), xerr=errors, fmt="o", capsize=3)
    axes.set(yticks=range(len(ranked)), yticklabels=list(map(_label, ranked)), ylim=(-0.6, len(ranked) - 0.4))
    return _done(f"{title_of(metric)} with 95% intervals", axes, {})


def precision_recall(runs: Named) -> Chart:
    axes, lines = _axes("recall (%)", "precision (%)"), {}
    for name, run in runs.items():
        values, gold = run.outcomes.scores.ravel(), run.outcomes.gold.ravel()
        order = np.argsort(-values, kind="stable")
        hits, ends = gold[order].cumsum(), np.flatnonzero(np.diff(values[order], append=-np.inf))
        ends = ends[np.unique(np.searchsorted(hits[ends], np.linspace(1, hits[-1], 300)).clip(max=len(ends) - 1))]
        style = "-" if len(ends) > 3 else "o"  # Nothing lies between the points of a system that gives hard labels.
        (lines[name],) = axes.plot(
            100 * hits[ends] / max(1, hits[-1]), 100 * hits[ends] / (ends + 1), style, clip_on=False
        )
    axes.set(xlim=(0, 100), ylim=(0, 100))
    return _done("Precision against recall", axes, lines)


def calibration(runs: Named) -> Chart:
    axes, lines = _axes("mean score in the bin", "share that is positive"), {}
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, run in runs.items():
        values, gold = run.outcomes.scores.ravel(), run.outcomes.gold.ravel()
        bins = np.searchsorted(np.linspace(0, 1, 11)[1:-1], values)
        points = [(values[bins == n].mean(), gold[bins == n].mean()) for n in np.unique(bins)]
        (lines[name],) = axes.plot(*zip(*points, strict=True), "o-", markersize=4)
    return _done("Calibration", axes, lines)


def histogram(name: str, run: Run) -> Chart:
    axes, values, gold = _axes("score", "share of the class (%)", 2.8), run.outcomes.scores, run.outcomes.gold
    edges, areas = np.linspace(min(0, values.min()), max(1, values.max()), 26), {}
    for label, part in (("gold negative", values[~gold]), ("gold positive", values[gold])):
        areas[label] = axes.stairs(100 * np.histogram(part, edges)[0] / max(1, len(part)), edges, fill=True, alpha=0.55)
    return _done(f"Scores by gold label: {name}", axes, areas)


def by_slice(slicings: Mapping[str, Slicing]) -> Chart:
    first = next(iter(slicings.values()))
    metric, shown = first.columns[-1], [x for x in first.scores if x.support][:MOST_SLICES]
    axes, marks = _axes(f"{title_of(metric)} (%)", "", 1.2 + len(shown) * (0.16 + 0.06 * len(slicings))), {}
    for n, (name, slicing) in enumerate(slicings.items()):
        found = {x.name: x.metrics[metric] for x in slicing.scores if metric in x.metrics}
        rows = [row for row, x in enumerate(shown) if x.name in found]
        values, errors = _bars([found[shown[row].name] for row in rows])
        places = np.array(rows) + 0.7 * ((n + 0.5) / len(slicings) - 0.5)
        marks[name] = axes.errorbar(values, places, xerr=errors, fmt="o", markersize=4, linewidth=1)
    ticks = [f"{_label(x.name)} ({x.support:,})" for x in shown]
    axes.set(yticks=range(len(shown)), yticklabels=ticks, ylim=(len(shown) - 0.5, -0.5))
    return _done(f"{title_of(metric)} by {first.by} (support in brackets)", axes, marks)


def heat_map(name: str, slicing: Slicing) -> Chart:
    metric, names = slicing.columns[-1], sorted({key for x in slicing.scores for key in (x.name, x.column)})
    axes, cells = _axes("second mention", "first mention", 4), np.full((len(names), len(names)), np.nan)
    for x in (x for x in slicing.scores if metric in x.metrics):
        row, column, value = names.index(x.name), names.index(x.column), x.metrics[metric].value
        cells[row, column] = value
        colour = "white" if value > 0.55 else "black"
        axes.text(column, row, f"{percent(value)}\nn={x.examples:,}", ha="center", va="center", color=colour, size=8)
    axes.pcolormesh(
        np.arange(len(names)), np.arange(len(names)), cells, cmap="Blues", vmin=0, vmax=1, shading="nearest"
    )
    ticks, labels = range(len(names)), [_label(key, 12) for key in names]
    axes.set(xticks=ticks, xticklabels=labels, yticks=ticks, yticklabels=labels, ylim=(len(names) - 0.5, -0.5))
    axes.grid(False)
    return _done(f"{title_of(metric)} by {slicing.by}: {name}", axes, {})


def against_option(option: str, series: Mapping[str, Mapping[float, Estimate]], metric: str) -> Chart:
    axes, lines = _axes(option, f"{title_of(metric)} (%)"), {}
    levels = sorted({level for points in series.values() for level in points})
    for name, points in series.items():
        values, errors = _bars([points[level] for level in sorted(points)])
        lines[name] = axes.errorbar(list(map(levels.index, sorted(points))), values, yerr=errors, fmt="o-", capsize=3)
    axes.set(xticks=range(len(levels)), xticklabels=[f"{level:g}" for level in levels])
    return _done(f"{title_of(metric)} against {option}", axes, lines)


def training(name: str, facts: Mapping[str, Any], metric: str) -> Chart:
    axes = _axes("step", "loss", 2.8)
    right = axes.twinx()
    right.set_ylabel(f"{title_of(metric)} on the tuning data (%)")
    right.grid(False)
    (loss,) = axes.plot(*zip(*facts["loss_curve"], strict=True))
    (dev,) = right.plot(
        *zip(*((step, 100 * abs(x)) for step, x in facts["dev_curve"]), strict=True), "o-", color=COLOURS[1]
    )
    return _done(f"Training: {name}", axes, {"training loss": loss, "tuning score": dev})
