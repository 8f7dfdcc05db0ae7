"""A stored run's scores on parts of its examples or labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from bench_harness._api.metric import Metric, Outcomes
from bench_harness._api.options import section
from bench_harness._api.slicer import Slice, Slicer, SliceScore
from bench_harness._engine.request import checked_options
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._stats.bootstrap import Measured, measure
from bench_harness._store.runs import Run, load_run
from bench_harness._util.errors import UserError, unknown


@dataclass(frozen=True, kw_only=True)
class Slicing:
    by: str
    columns: Sequence[str]
    """The numbers to show. The last is the headline."""
    scores: Sequence[SliceScore]
    summary: Mapping[str, Any]

    @property
    def is_grid(self) -> bool:
        return any(score.column for score in self.scores)

    def as_json(self) -> dict[str, Any]:
        rows = [{**asdict(x), "metrics": {name: e.model_dump() for name, e in x.metrics.items()}} for x in self.scores]
        return {"by": self.by, "slices": rows, "summary": self.summary}


def slices(
    run: str | Path | Run, by: str, *, options: Mapping[str, Any] | None = None, registry: Registry | None = None
) -> Slicing:
    """Score each slice, as `bench show RUN --by NAME` does. `by` names a slicer, a tag or an input."""
    run, context = load_run(run), Context(registry=registry or Registry())
    slicer = build_slicer(run, by, options or {}, context)
    metrics = metrics_of(run, context, [*run.columns, slicer.headline], extra=slicer.metrics)
    scores = []
    for part in slicer.slices(run):
        if (outcomes := outcomes_in(run, part)).examples:
            support = int(outcomes.gold.sum()) if outcomes.labels else len(outcomes.examples)
            estimates = measure_slice(outcomes, part, metrics).estimates
            count = len(outcomes.examples)
            scores.append(
                SliceScore(name=part.name, column=part.column, examples=count, support=support, metrics=estimates)
            )
    found = dict.fromkeys(name for score in scores for name in score.metrics)
    if not found:
        raise UserError(f"this run has no slices by {by} that its metrics can measure.")
    headline = next((name for name in (slicer.headline, run.columns[-1], "f1") if name in found), [*found][-1])
    shown = [name for name in run.columns if name in found] or [*found]
    columns = [*(name for name in shown if name != headline), headline]
    return Slicing(by=by, columns=columns, scores=scores, summary=slicer.summary(run, scores))


def build_slicer(run: Run, by: str, options: Mapping[str, Any], context: Context) -> Slicer:
    names = context.registry.names("slicer")
    if by.partition(":")[0] not in names:
        fields = [*run.record.card.inputs, *run.examples[0].tags]
        if (field := next((x for x in fields if x.casefold() == by.casefold().replace(" ", "_")), None)) is None:
            raise unknown("slicer, tag or input", by, [*names, *fields])
        by = f"column:{field}"
    slicer: Slicer = context.build("slicer", by, section(checked_options(options, ("slicer",)), "slicer")).value
    return slicer


def quick_slicers(run: Run, context: Context) -> Iterator[tuple[str, list[Slice]]]:
    """Every slicing that suits the run and need not be asked for, with its slices."""
    names = [entry.component.name for entry in context.registry.entries("slicer") if not entry.component.argument]
    tags = [tag for tag in run.examples[0].tags if len({x.tags.get(tag) for x in run.examples}) <= 30]
    for name in dict.fromkeys([*names, *tags]):
        with suppress(UserError):
            slicer = build_slicer(run, name, {}, context)
            if not slicer.on_request and len(parts := list(slicer.slices(run))) > 1:
                yield name, parts


def metrics_of(run: Run, context: Context, numbers: Sequence[str], *, extra: Sequence[str] = ()) -> list[Metric]:
    """Those of the run's metrics that are installed and give these numbers, and one that can score single labels."""
    metrics: list[Metric] = []
    for name in dict.fromkeys([*run.record.metric_names, *extra]):
        if name in context.registry.names("metric"):
            metric = context.metric(name, section(run.record.options, f"metric.{name}"))
            is_first_by_label = metric.by_label and not any(other.by_label for other in metrics)
            if is_first_by_label or not set(numbers).isdisjoint(metric.directions):
                metrics.append(metric)
    return metrics


def outcomes_in(run: Run, part: Slice) -> Outcomes:
    outcomes = run.outcomes if part.predictions is None else replace(run.outcomes, predictions=part.predictions)
    outcomes = outcomes if part.rows is None else outcomes.take(part.rows)
    return outcomes if part.labels is None or not outcomes.examples else outcomes.only(part.labels)


def measure_slice(outcomes: Outcomes, part: Slice, metrics: Sequence[Metric]) -> Measured:
    usable = []
    for metric in metrics:
        with suppress(UserError):
            metric.check(outcomes.examples)
            usable += [metric] if metric.by_label or part.labels is None else []
    return measure(outcomes, usable)
