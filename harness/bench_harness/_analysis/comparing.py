"""The paired difference between two runs on the same examples."""

from collections.abc import Iterator
from pathlib import Path

from bench_harness._analysis.leaderboard import subset_of
from bench_harness._analysis.slicing import measure_slice, metrics_of, outcomes_in, quick_slicers
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._stats.bootstrap import Measured
from bench_harness._stats.significance import Difference, holm, paired
from bench_harness._store.runs import Run, load_run
from bench_harness._util.errors import UserError
from bench_harness._util.yaml import Record

LEAST_SUPPORT = 10


class Change(Difference):
    first: float
    second: float


class SliceChange(Change):
    """Its p-value is corrected, by Holm's method, for the number of slices that were tested."""

    by: str
    slice: str
    metric: str
    support: int


class Comparison(Record):
    """Differences are the first run less the second."""

    first: str
    second: str
    examples: int
    metrics: dict[str, Change]
    labels: tuple[SliceChange, ...] = ()
    slices: tuple[SliceChange, ...] = ()
    """As `labels`: the largest difference first, among those with a support of ten or more."""
    fixed: tuple[str, ...] = ()
    """The examples that only the first run has right."""
    broken: tuple[str, ...] = ()


def compare(first: str | Path | Run, second: str | Path | Run, *, registry: Registry | None = None) -> Comparison:
    """Compare two runs, as `bench compare` does. Runs that lack their predictions compare by their metrics alone."""
    a, b = load_run(first), load_run(second)
    if a.record.data_fingerprint != b.record.data_fingerprint:
        raise UserError(f"these runs cannot be paired, since their examples differ: {_why_not(a, b)}.")
    both = [Measured(estimates=dict(run.metrics), resamples=run.resamples) for run in (a, b)]
    metrics = {name: _change(name, *both) for name in a.metrics if name in b.metrics}
    comparison = Comparison(first=a.id, second=b.id, examples=a.record.examples, metrics=metrics)
    if not all((run.path / "predictions.jsonl").exists() for run in (a, b)):
        return comparison
    moves = list(_slice_changes(a, b, Context(registry=registry or Registry())))
    corrected = holm([1.0 if move.p is None else move.p for _, move in moves])
    moves = [(of, x.model_copy(update={"p": x.p and p})) for (of, x), p in zip(moves, corrected, strict=True)]
    moves.sort(key=lambda move: -abs(move[1].difference))
    right = list(zip(a.examples, a.outcomes.correct, b.outcomes.correct, strict=True))
    details = {
        "labels": tuple(move for is_label, move in moves if is_label),
        "slices": tuple(move for is_label, move in moves if not is_label),
        "fixed": tuple(example.id for example, now, before in right if now and not before),
        "broken": tuple(example.id for example, now, before in right if before and not now),
    }
    return comparison.model_copy(update=details)


def _why_not(a: Run, b: Run) -> str:
    first, second = (
        f"{r.id} is on {r.examples:,} of {r.task} {r.split}{f' ({subset_of(r)})' if subset_of(r) else ''}"
        for r in (a.record, b.record)
    )
    alike = first.removeprefix(a.id) == second.removeprefix(b.id)
    return "the data's ids, texts or labels changed between them" if alike else f"{first}, and {second}"


def _change(name: str, a: Measured, b: Measured) -> Change:
    first, second = a.estimates[name].value, b.estimates[name].value
    test = paired(first - second, a.resamples.get(name, ()), b.resamples.get(name, ()))
    return Change(first=first, second=second, **dict(test))


def _slice_changes(a: Run, b: Run, context: Context) -> Iterator[tuple[bool, SliceChange]]:
    """Each slice's change, and whether the slice is a single label."""
    metrics, seen = metrics_of(a, context, a.columns[-1:]), set()
    for by, parts in quick_slicers(a, context):
        for part in parts:
            key = tuple(None if x is None else tuple(x) for x in (part.rows, part.labels))
            if part.predictions is not None or key in seen or not (outcomes := outcomes_in(a, part)).examples:
                continue
            seen.add(key)
            support = int(outcomes.gold.sum()) if outcomes.labels else len(outcomes.examples)
            if support < LEAST_SUPPORT:
                continue
            both = [measure_slice(x, part, metrics) for x in (outcomes, outcomes_in(b, part))]
            for name in [n for n in (a.columns[-1], "f1") if all(n in side.estimates for side in both)][:1]:
                title = f"{part.name} + {part.column}" if part.column else part.name
                change = SliceChange(by=by, slice=title, metric=name, support=support, **dict(_change(name, *both)))
                yield part.labels == [part.name], change
