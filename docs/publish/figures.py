"""A figure for each of the papers' analyses, from the kept runs."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bench_harness import Run
from bench_harness._views import charts
from bench_harness._views.charts import Chart
from keep import UNNAMED, kept_slices
from rows import one, select


def _by(by: str, runs: list[Run]) -> Chart:
    """A chart of the slices that have support."""
    slicings = {run.record.system: kept_slices(run, by) for run in runs}
    first = next(iter(slicings.values()))
    names = [score.name for score in first.scores if score.support]
    return charts.by_slice(slicings, names)


def _histograms(runs: list[Run]) -> Chart:
    figure = Figure(figsize=(2 * len(runs), 2.4), layout="constrained")
    for axes, run in zip(figure.subplots(1, len(runs), sharey=True), runs, strict=True):
        for label, counts in zip(
            ("negative", "positive"), json.loads((run.path / "histogram.json").read_bytes()), strict=True
        ):
            axes.stairs(100 * np.array(counts) / sum(counts), np.linspace(0, 1, 21), fill=True, alpha=0.55, label=label)
        axes.set(xlabel="score", title=run.record.system.split()[0])
    figure.axes[0].set_ylabel("share of the class (%)")
    figure.axes[0].legend(title="gold", frameon=False)
    return Chart("Scores by gold label", figure)


def _figures() -> Iterator[tuple[str, Chart]]:
    named = ("MiniLM-L6 single-attr", "flan-t5-small all-attr trained", "flan-t5-small k-attr trained")
    trained = [one("openpi", x) for x in (UNNAMED, *named)]
    yield "frequency", _by("frequency", trained)
    yield "attributes", _by("attribute", trained)
    yield "semantic-types", _by("semantic-type", trained)
    yield "twins", _by("twins", select("openpi-ood", "label-match"))
    limits = {"openpi": 200, "openpi-ood": None}
    sweeps = {task: select(task, "flan-t5-small k-attr", split="dev", limit=limit) for task, limit in limits.items()}
    series = {task: {x.record.options["prompter.k"]: x.metrics["f1"] for x in runs} for task, runs in sweeps.items()}
    yield "k", charts.against_option("k", series, "f1")
    gpts = [one("ecb-paper", name, combine="mean") for name in ("gpt2", "gpt-neo")]
    systems = gpts + [one("ecb-paper", name) for name in ("sieve", "e2e-coref", "streamline")]
    yield "scores", _histograms(systems)
    yield "similarity", _by("similarity", systems)
    for run in systems[:-1]:
        for by in ("mention-type", "entity-type"):
            yield f"{by}-{run.record.system.split()[0]}", charts.heat_map(run.record.system, kept_slices(run, by))
    tested = charts.scores({x.record.system: x for x in select("ecb", split="test")}, "f1")
    yield "ecb", Chart(f"ecb test: {tested.title}", tested.figure)


def draw_all(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with charts.chart_style():
        for name, chart in _figures():
            chart.figure.suptitle(chart.title, size=10)
            (folder / f"{name}.svg").write_bytes(chart.saved("svg"))
