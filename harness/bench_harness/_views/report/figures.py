"""Which charts a report draws."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from bench_harness._analysis.slicers import build_slicer, quick_slicers, split_contrast
from bench_harness._analysis.slicing import SliceScorer, Slicing, score_slices, support_of
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._stats.averages import mean_estimates
from bench_harness._store.runs import Run
from bench_harness._util.errors import UserError
from bench_harness._views import charts
from bench_harness._views.charts import Chart, Named


def draw(runs: Named, by: Sequence[str], registry: Registry) -> Iterator[Chart]:
    """Every chart that these runs have the data for. They share their examples and their headline."""
    metric = next(iter(runs.values())).columns[-1]
    yield charts.scores(runs, metric)
    yield from _against_options(runs, metric)
    if scored := {name: run for name, run in runs.items() if _scores_labels(run)}:
        yield charts.precision_recall(scored)
        yield charts.calibration(scored)
        for name, run in scored.items():
            yield charts.histogram(name, run)
    yield from _by_slices(runs, by, Context(registry=registry))
    for name, run in runs.items():
        trainings = {"": run.record.training, **run.record.training.get("members", {})}
        for member, facts in trainings.items():
            if facts.get("loss_curve"):
                title = f"{name} {member.rpartition('/')[2]}".strip()
                yield charts.training(title, facts, metric, run.metrics[metric])


def _scores_labels(run: Run) -> bool:
    outcomes = run.outcomes
    return bool(outcomes.labels and outcomes.has_scores and outcomes.gold.any())


def _by_slices(runs: Named, asked: Sequence[str], context: Context) -> Iterator[Chart]:
    """A slicing that does not suit a run is an error only if it was asked for."""
    first = next(iter(runs.values()))
    required = [split_contrast(first, by)[0] for by in asked]
    declared = [split_contrast(first, by)[0] for by in first.record.slices]
    quick = [by for run in runs.values() for by, _ in quick_slicers(run, context)]
    for by in dict.fromkeys([*declared, *quick, *required]):
        slicings = {}
        is_cut = False
        for name, run in runs.items():
            try:
                slicings[name], is_cut = _charted_slices(run, by, context)
            except UserError:
                if by in required:
                    raise
        if any(slicing.is_grid for slicing in slicings.values()):
            for name, slicing in slicings.items():
                yield charts.heat_map(name, slicing)
        elif slicings:
            chart = charts.by_slice(slicings)
            yield replace(chart, title=f"{chart.title}: the first {charts.MOST_SLICES}") if is_cut else chart


def _charted_slices(run: Run, by: str, context: Context) -> tuple[Slicing, bool]:
    """The scores of only those slices that a chart has room for, and whether there are more."""
    slicer = build_slicer(run, by, {}, context)
    parts = [part for part in slicer.slices(run) if part.rows is None or len(part.rows)]
    if any(part.column for part in parts):
        return score_slices(run, by, slicer, parts, context), False
    scorer = SliceScorer(run, [])
    supported = (part for part in parts if support_of(scorer.outcomes(part)))
    first = list(islice(supported, charts.MOST_SLICES))
    return score_slices(run, by, slicer, first, context), next(supported, None) is not None


def _against_options(runs: Named, metric: str) -> Iterator[Chart]:
    """A chart for each numeric option that varies among runs which are otherwise alike."""
    chosen = dict.fromkeys(["shots", *(key for run in runs.values() for key in run.record.set_by_user)])
    choices = list(map(_choices, runs.values()))
    varying = [key for key in chosen if len({repr(values[key]) for values in choices if key in values}) > 1]
    for option in varying:
        lines: dict[str, dict[float, list[Run]]] = {}
        for run, values in zip(runs.values(), choices, strict=True):
            if type(values.get(option)) in (int, float):
                rest = [f"{key.rpartition('.')[2]}={values[key]}" for key in varying if key != option and key in values]
                name = " ".join([run.record.model.rpartition("/")[2], run.record.prompter, *rest])
                lines.setdefault(name, {}).setdefault(values[option], []).append(run)
        series = {
            name: {level: mean_estimates(seeds, [metric])[metric] for level, seeds in points.items()}
            for name, points in lines.items()
            if len(points) > 1
        }
        if series:
            yield charts.against_option(option, series, metric)


def _choices(run: Run) -> Mapping[str, Any]:
    return {"shots": run.record.shots, **run.record.options}
