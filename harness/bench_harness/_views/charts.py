"""Charts of runs on the same examples, drawn by matplotlib."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench_harness._analysis.slicing import Slicing
from bench_harness._api.metric import Array
from bench_harness._store.records import Estimate
from bench_harness._store.runs import Run
from bench_harness._util.errors import import_extra
from bench_harness._util.text import printable
from bench_harness._views.numbers import amount, title_of
from bench_harness._views.slices import grid_order

Named = Mapping[str, Run]
MOST_SLICES = 25
CURVE_POINTS = 300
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
    """A matplotlib figure and its title."""

    title: str
    figure: Any

    def saved(self, form: str) -> bytes:
        """The figure as an `svg` or a `pdf` file, with no date, so that the same chart gives the same bytes."""
        date_key = "Date" if form == "svg" else "CreationDate"
        out = io.BytesIO()
        self.figure.savefig(out, format=form, metadata={date_key: None, "Creator": None})
        return out.getvalue()


@contextmanager
def chart_style() -> Iterator[None]:
    """Charts are drawn and saved within this."""
    matplotlib = import_extra("matplotlib", extra="charts")
    style = {**STYLE, "axes.prop_cycle": matplotlib.cycler(color=COLOURS)}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The viewer's fonts draw the SVG.
        yield


def _label(text: str, width: int = 34) -> str:
    return textwrap.fill(printable(text)[:100], width)


def _axes(x: str, y: str, height: float = 3.6) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(5.6, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def _axis_title(metric: str, unit: str) -> str:
    return title_of(metric, unit or "%")


def _factor(unit: str) -> int:
    """What a number is multiplied by on an axis."""
    return 1 if unit else 100


def _done(title: str, axes: Any, legend: Mapping[str, Any]) -> Chart:
    if legend:
        labels = [_label(name, 42) for name in legend]
        axes.figure.set_figheight(axes.figure.get_figheight() + 0.1 * len(labels))
        axes.figure.legend(list(legend.values()), labels, loc="outside lower center", ncols=2, frameon=False)
    return Chart(title, axes.figure)


def _bars(estimates: Sequence[Estimate]) -> tuple[Array, Array]:
    """The values as an axis shows them, and the lengths of their error bars."""
    factors = np.array([_factor(estimate.unit) for estimate in estimates])
    values = factors * np.array([estimate.value for estimate in estimates], dtype=float)
    lows = factors * np.array([estimate.low for estimate in estimates], dtype=float)
    highs = factors * np.array([estimate.high for estimate in estimates], dtype=float)
    return values, np.nan_to_num([values - lows, highs - values]).clip(0)


def _unit_in(slicing: Slicing) -> str:
    """The unit of a slicing's headline."""
    metric = slicing.columns[-1]
    return next((score.metrics[metric].unit for score in slicing.scores if metric in score.metrics), "")


def scores(runs: Named, metric: str) -> Chart:
    """Each run's number with its interval, the best on top."""
    estimates = {name: run.metrics[metric] for name, run in runs.items() if metric in run.metrics}
    first = next(iter(estimates.values()))
    ranked = sorted(estimates, key=lambda name: estimates[name].value, reverse=first.better == "lower")
    axes = _axes(_axis_title(metric, first.unit), "", 1 + 0.32 * len(ranked))
    values, errors = _bars([estimates[name] for name in ranked])
    axes.errorbar(values, range(len(ranked)), xerr=errors, fmt="o", capsize=3)
    axes.set(yticks=range(len(ranked)), yticklabels=list(map(_label, ranked)), ylim=(-0.6, len(ranked) - 0.4))
    return _done(f"{title_of(metric)} with 95% intervals", axes, {})


def precision_recall(runs: Named) -> Chart:
    """Each run's precision and recall as its threshold falls."""
    axes = _axes("recall (%)", "precision (%)")
    lines = {}
    for name, run in runs.items():
        values = run.outcomes.scores.ravel()
        order = np.argsort(-values, kind="stable")
        hits = run.outcomes.gold.ravel()[order].cumsum()
        ends = np.flatnonzero(np.diff(values[order], append=-np.inf))  # The last cell of each distinct score.
        evenly_spaced = np.searchsorted(hits[ends], np.linspace(1, hits[-1], CURVE_POINTS))
        ends = ends[np.unique(evenly_spaced.clip(max=len(ends) - 1))]
        recall = 100 * hits[ends] / max(1, hits[-1])
        precision = 100 * hits[ends] / (ends + 1)
        style = "-" if len(ends) > 3 else "o"  # Nothing lies between the points of a system that gives hard labels.
        (lines[name],) = axes.plot(recall, precision, style, clip_on=False)
    axes.set(xlim=(0, 100), ylim=(0, 100))
    return _done("Precision against recall", axes, lines)


def calibration(runs: Named) -> Chart:
    """How often a label is right, in ten bins of its score."""
    axes = _axes("mean score in the bin", "share that is positive")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    lines = {}
    for name, run in runs.items():
        values = run.outcomes.scores.ravel()
        gold = run.outcomes.gold.ravel()
        bins = np.searchsorted(np.linspace(0, 1, 11)[1:-1], values)
        points = [(values[bins == number].mean(), gold[bins == number].mean()) for number in np.unique(bins)]
        (lines[name],) = axes.plot(*zip(*points, strict=True), "o-", markersize=4)
    return _done("Calibration", axes, lines)


def histogram(name: str, run: Run) -> Chart:
    """A run's scores for the labels that are right, and for those that are not."""
    axes = _axes("score", "share of the class (%)", 2.8)
    values = run.outcomes.scores
    gold = run.outcomes.gold
    edges = np.linspace(min(0, values.min()), max(1, values.max()), 26)
    areas = {}
    for label, part in (("gold negative", values[~gold]), ("gold positive", values[gold])):
        shares = 100 * np.histogram(part, edges)[0] / max(1, len(part))
        areas[label] = axes.stairs(shares, edges, fill=True, alpha=0.55)
    return _done(f"Scores by gold label: {name}", axes, areas)


def by_slice(slicings: Mapping[str, Slicing]) -> Chart:
    """Several runs' headlines in each of the first slices that have support."""
    first = next(iter(slicings.values()))
    metric = first.columns[-1]
    shown = [score for score in first.scores if score.support][:MOST_SLICES]
    height = 1.2 + len(shown) * (0.16 + 0.06 * len(slicings))
    axes = _axes(_axis_title(metric, _unit_in(first)), "", height)
    marks = {}
    for index, (name, slicing) in enumerate(slicings.items()):
        found = {score.name: score.metrics[metric] for score in slicing.scores if metric in score.metrics}
        rows = [row for row, score in enumerate(shown) if score.name in found]
        values, errors = _bars([found[shown[row].name] for row in rows])
        places = np.array(rows) + 0.7 * ((index + 0.5) / len(slicings) - 0.5)
        marks[name] = axes.errorbar(values, places, xerr=errors, fmt="o", markersize=4, linewidth=1)
    ticks = [f"{_label(score.name)} ({score.support:,})" for score in shown]
    axes.set(yticks=range(len(shown)), yticklabels=ticks, ylim=(len(shown) - 0.5, -0.5))
    return _done(f"{title_of(metric)} by {first.by} (support in brackets)", axes, marks)


def heat_map(name: str, slicing: Slicing) -> Chart:
    """One run's headline in each cell of a grid."""
    metric = slicing.columns[-1]
    unit = _unit_in(slicing)
    rows, columns = grid_order(slicing)
    scored = [score for score in slicing.scores if metric in score.metrics]
    values = [score.metrics[metric].value for score in scored]
    palest, darkest = (min(values), max(values)) if unit else (0, 1)
    axes = _axes(slicing.axes[1], slicing.axes[0], 4)
    cells = np.full((len(rows), len(columns)), np.nan)
    for score, value in zip(scored, values, strict=True):
        row = rows.index(score.name)
        column = columns.index(score.column)
        cells[row, column] = value
        colour = "white" if value > palest + 0.55 * (darkest - palest) else "black"
        words = f"{amount(value, unit)}\nn={score.examples:,}"
        axes.text(column, row, words, ha="center", va="center", color=colour, size=8)
    column_edges = np.arange(len(columns) + 1) - 0.5
    row_edges = np.arange(len(rows) + 1) - 0.5
    axes.pcolormesh(column_edges, row_edges, cells, cmap="Blues", vmin=palest, vmax=darkest)
    axes.set(xticks=range(len(columns)), xticklabels=[_label(column, 12) for column in columns])
    axes.set(yticks=range(len(rows)), yticklabels=[_label(row, 12) for row in rows], ylim=(len(rows) - 0.5, -0.5))
    axes.grid(False)
    return _done(f"{title_of(metric, unit)} by {slicing.by}: {name}", axes, {})


def against_option(option: str, series: Mapping[str, Mapping[float, Estimate]], metric: str) -> Chart:
    """A line for each system, through its number at each level of an option."""
    unit = next(estimate.unit for points in series.values() for estimate in points.values())
    axes = _axes(option, _axis_title(metric, unit))
    levels = sorted({level for points in series.values() for level in points})
    lines = {}
    for name, points in series.items():
        values, errors = _bars([points[level] for level in sorted(points)])
        places = [levels.index(level) for level in sorted(points)]
        lines[name] = axes.errorbar(places, values, yerr=errors, fmt="o-", capsize=3)
    axes.set(xticks=range(len(levels)), xticklabels=[f"{level:g}" for level in levels])
    return _done(f"{title_of(metric)} against {option}", axes, lines)


def training(name: str, facts: Mapping[str, Any], metric: str, headline: Estimate) -> Chart:
    """A training's loss, and its score on the tuning data. `headline` has that score's unit and direction."""
    axes = _axes("step", "loss", 2.8)
    right = axes.twinx()
    right.set_ylabel(f"{_axis_title(metric, headline.unit)} on the tuning data")
    right.grid(False)
    (loss,) = axes.plot(*zip(*facts["loss_curve"], strict=True))
    # The curve is stored so that higher is better.
    factor = _factor(headline.unit) if headline.better == "higher" else -_factor(headline.unit)
    curve = facts.get("dev_curve", ())
    (dev,) = right.plot([step for step, _ in curve], [factor * score for _, score in curve], "o-", color=COLOURS[1])
    return _done(f"Training: {name}", axes, {"training loss": loss, "tuning score": dev})
