"""The report's plots: the score against an option, what the labels' scores are like, and how training went."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bench_harness._api.metric import Array
from bench_harness._stats.averages import mean_estimates
from bench_harness._views.numbers import percent, title_of, with_interval
from bench_harness._views.plots import GREY, Axis, Plot, Point, Series, axis_title, factor_of
from bench_harness._views.report.systems import Selection, System

CURVE_POINTS = 300
CALIBRATION_BINS = 10
HISTOGRAM_BINS = 20

Levels = Mapping[float, Sequence[System]]
"""The seeds of one system at each level of an option."""


def plots_of(systems: Sequence[System]) -> Iterator[Plot]:
    """Every plot that these runs have the data for. They share their examples and their headline."""
    metric = systems[0].run.columns[-1]
    yield from _against_options(systems, metric)
    if scored := list(filter(_scores_labels, systems)):
        yield _precision_recall(scored)
        if chances := list(filter(_scores_are_chances, scored)):
            yield _calibration(chances)
        yield from map(_histogram, scored)
    for system in systems:
        training = system.run.record.training
        for member, facts in {"": training, **training.get("members", {})}.items():
            title = f"{system.name} {member.rpartition('/')[2]}".strip()
            yield from _training(title, system, facts, metric)


def _scores_labels(system: System) -> bool:
    if not system.has_examples:
        return False
    outcomes = system.run.outcomes
    return bool(outcomes.labels and outcomes.has_scores and outcomes.gold.any())


def _scores_are_chances(system: System) -> bool:
    scores = system.run.outcomes.scores
    return bool(scores.min() >= 0 and scores.max() <= 1)


def _against_options(systems: Sequence[System], metric: str) -> Iterator[Plot]:
    """A plot for each numeric option that varies among runs which are otherwise alike."""
    records = [system.run.record for system in systems]
    chosen = dict.fromkeys(["shots", *(key for record in records for key in record.set_by_user)])
    choices = [{"shots": record.shots, **record.options} for record in records]
    varying = [key for key in chosen if len({repr(values[key]) for values in choices if key in values}) > 1]
    for option in varying:
        lines: dict[str, dict[float, list[System]]] = {}
        for system, record, values in zip(systems, records, choices, strict=True):
            if type(values.get(option)) in (int, float):
                rest = [f"{key.rpartition('.')[2]}={values[key]}" for key in varying if key != option and key in values]
                name = " ".join([record.model.rpartition("/")[2], record.prompter, *rest])
                lines.setdefault(name, {}).setdefault(values[option], []).append(system)
        if swept := {name: levels for name, levels in lines.items() if len(levels) > 1}:
            yield _against_option(option, swept, metric)


def _against_option(option: str, lines: Mapping[str, Levels], metric: str) -> Plot:
    """The levels are evenly spaced. The points have the colours of their runs, and dashes tell the lines apart."""
    levels = sorted({level for line in lines.values() for level in line})
    series = []
    for number, (name, line) in enumerate(lines.items()):
        points = [
            _mean_point(levels.index(level), line[level], metric, f"{name}, {option}={level:g}")
            for level in sorted(line)
        ]
        series.append(Series(name=name, points=points, colour=GREY, dashes=number))
    heights = [y for line in series for point in line.points for y in (point.y, point.low, point.high) if y is not None]
    unit = next(seeds[0].run.metrics[metric].unit for line in lines.values() for seeds in line.values())
    ticks: dict[float, str] = {place: f"{level:g}" for place, level in enumerate(levels)}
    return Plot(
        title=f"{title_of(metric)} against {option}",
        x=Axis(title=option, low=-0.3, high=len(levels) - 0.7, ticks=ticks),
        y=Axis.over(axis_title(metric, unit), heights),
        series=series,
        note="Each point has its 95% interval, and leads to its run's mistakes.",
    )


def _mean_point(x: float, seeds: Sequence[System], metric: str, name: str) -> Point:
    mean = mean_estimates([system.run for system in seeds], [metric])[metric]
    factor = factor_of(mean.unit)
    return Point(
        x=x,
        y=factor * mean.value,
        low=None if mean.low is None else factor * mean.low,
        high=None if mean.high is None else factor * mean.high,
        words=f"{name}: {with_interval(mean)}",
        link=seeds[0].link(outcome="wrong"),
        colour=seeds[0].colour,
    )


def _precision_recall(systems: Sequence[System]) -> Plot:
    series = []
    for system in systems:
        curve = _curve(system)
        link = system.link(outcome="wrong")
        # Nothing lies between the points of a system that gives hard labels.
        if len(curve) > 3:
            series.append(Series(name="", points=curve, shape="curve", colour=system.colour))
        dot = _own_point(system, link)
        name = system.name if dot else f"{system.name} (predicts no label)"
        series.append(Series(name=name, points=dot, shape="dots", colour=system.colour, link=link))
    return Plot(
        title="Precision against recall",
        x=Axis.over("recall (%)", [0, 100]),
        y=Axis.over("precision (%)", [0, 100]),
        series=series,
        note="A curve follows a run's scores as its threshold falls. The dot is what the run answered.",
    )


def _curve(system: System) -> list[Point]:
    outcomes = system.run.outcomes
    values = outcomes.scores.ravel()
    order = np.argsort(-values, kind="stable")
    hits = outcomes.gold.ravel()[order].cumsum()
    ends = np.flatnonzero(np.diff(values[order], append=-np.inf))  # The last cell of each distinct score.
    evenly_spaced = np.searchsorted(hits[ends], np.linspace(1, hits[-1], CURVE_POINTS))
    ends = ends[np.unique(evenly_spaced.clip(max=len(ends) - 1))]
    return [Point(x=100 * hits[end] / hits[-1], y=100 * hits[end] / (end + 1)) for end in ends]


def _own_point(system: System, link: str) -> list[Point]:
    """The precision and recall of a run's own answers. One that predicts nothing has no precision."""
    outcomes = system.run.outcomes
    if not outcomes.predicted.any():
        return []
    hits = (outcomes.gold & outcomes.predicted).sum()
    recall = hits / outcomes.gold.sum()
    precision = hits / outcomes.predicted.sum()
    words = f"{system.name}: precision {percent(precision)}, recall {percent(recall)}"
    return [Point(x=100 * recall, y=100 * precision, words=words, link=link)]


def _binned(scores: Array, edges: Array) -> Iterator[tuple[int, str, Array]]:
    """Each bin's number and name, and whether each score is in it."""
    bins = np.searchsorted(edges[1:-1], scores)
    for number in np.unique(bins).tolist():
        yield number, f"{edges[number]:.3g} to {edges[number + 1]:.3g}", bins == number


def _link_to(system: System, cells: Array, *, by: str, name: str) -> tuple[str, int]:
    """The link to the examples that have one of these cells, and their number."""
    rows = np.flatnonzero(cells.any(axis=1)).tolist()
    return system.link_to(Selection(by=by, name=name, rows=rows)), len(rows)


def _calibration(systems: Sequence[System]) -> Plot:
    diagonal = Series(name="", points=[Point(x=0, y=0), Point(x=1, y=1)], shape="curve", colour=GREY, dashes=1)
    series = [diagonal]
    for system in systems:
        outcomes = system.run.outcomes
        points = []
        for _, name, cells in _binned(outcomes.scores, np.linspace(0, 1, CALIBRATION_BINS + 1)):
            link, examples = _link_to(system, cells, by="score", name=name)
            share = outcomes.gold[cells].mean()
            words = f"{system.name}, scores of {name}: {percent(share)}% in the gold, {examples:,} examples"
            points.append(Point(x=outcomes.scores[cells].mean(), y=share, words=words, link=link))
        series.append(Series(name=system.name, points=points, colour=system.colour, link=system.link()))
    return Plot(
        title="Calibration",
        x=Axis.over("mean score in the bin", [0, 1]),
        y=Axis.over("share that is in the gold", [0, 1]),
        series=series,
        note="On the diagonal, a label that scores 0.7 is in the gold 70% of the time.",
    )


def _histogram(system: System) -> Plot:
    """A run's scores for the labels that are in the gold, beside its scores for the others."""
    outcomes = system.run.outcomes
    edges = np.linspace(min(0, outcomes.scores.min()), max(1, outcomes.scores.max()), HISTOGRAM_BINS + 1)
    width = (edges[1] - edges[0]) / 2
    positive = outcomes.labels[0] if outcomes.space.kind == "binary" else "in the gold"
    sides = {f"not {positive}": (~outcomes.gold, GREY), positive: (outcomes.gold, system.colour)}
    series = []
    for place, (side, (members, colour)) in enumerate(sides.items()):
        points = []
        for number, name, in_bin in _binned(outcomes.scores, edges):
            cells = in_bin & members
            if cells.any():
                link, examples = _link_to(system, cells, by=f"score, {side}", name=name)
                share = cells.sum() / members.sum()
                words = f"{side}, scores of {name}: {percent(share)}%, {examples:,} examples"
                points.append(Point(x=edges[number] + (place + 0.5) * width, y=100 * share, words=words, link=link))
        series.append(Series(name=side, points=points, shape="bars", colour=colour, bar_width=width))
    return Plot(
        title=f"Scores by gold label: {system.name}",
        x=Axis.over("score", edges),
        y=Axis.over("share of the class (%)", [0, *(point.y for bars in series for point in bars.points)]),
        series=series,
    )


def _training(title: str, system: System, facts: Mapping[str, Any], metric: str) -> Iterator[Plot]:
    """A training's loss, and its score on the tuning data."""
    if losses := facts.get("loss_curve"):
        points = [Point(x=step, y=loss) for step, loss in losses]
        yield _by_step(f"Training: {title}", "loss", system, points)
    if scores := facts.get("dev_curve"):
        headline = system.run.metrics[metric]
        # The curve is stored so that higher is better.
        factor = factor_of(headline.unit) if headline.better == "higher" else -factor_of(headline.unit)
        points = [Point(x=step, y=factor * score) for step, score in scores]
        yield _by_step(f"On the tuning data: {title}", axis_title(metric, headline.unit), system, points)


def _by_step(title: str, y_title: str, system: System, points: Sequence[Point]) -> Plot:
    series = Series(name="", points=points, shape="curve" if len(points) > 20 else "line", colour=system.colour)
    x = Axis.over("step", [0, *(point.x for point in points)])
    return Plot(title=title, x=x, y=Axis.over(y_title, [point.y for point in points]), series=[series])
