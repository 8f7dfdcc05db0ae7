"""Comparisons and sweeps, in the terminal."""

from collections.abc import Sequence

from bench_harness._analysis.comparing import Comparison
from bench_harness._analysis.leaderboard import caveat_of
from bench_harness._store.runs import Run
from bench_harness._util.errors import some
from bench_harness._views.numbers import p_value, percent, title_of
from bench_harness._views.runs import Parts, run_summary
from bench_harness._views.terminal import estimate_cell, table, text
from bench_harness._workflows.sweep import Cell, SweepResult, describe, differing

MOVES_SHOWN = 5


def _range(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{percent(low, '+')} to {percent(high, '+')}"


def comparison(found: Comparison, first: Run, second: Run) -> Parts:
    yield text(f"A: {first.record.system} ({first.id})\nB: {second.record.system} ({second.id})", "bold")
    yield f"{first.record.task} {first.record.split}, {found.examples:,} examples in {first.record.groups:,} groups"
    rows = [
        [name, percent(x.first), percent(x.second), percent(x.difference, "+"), _range(x.low, x.high), p_value(x.p)]
        for name, x in found.metrics.items()
    ]
    yield table(["metric", "A", "B", "A−B", "95% interval", "p"], rows)
    for title, moves in (("label", found.labels), ("slice", found.slices)):
        rows = [
            [
                x.slice if title == "label" else f"{x.by}: {x.slice}",
                f"{x.support:,}",
                percent(x.difference, "+"),
                _range(x.low, x.high),
                p_value(x.p),
            ]
            for x in moves[:MOVES_SHOWN]
        ]
        if rows:
            yield ""
            headers = [f"{title}s that moved most", "support", title_of(moves[0].metric), "95% interval", "Holm p"]
            yield table(headers, rows)
    yield ""
    if not (first.path / "predictions.jsonl").exists() or not (second.path / "predictions.jsonl").exists():
        yield "One of the runs has no predictions, so only the metrics compare."
        return
    for title, ids in (("fixed (right in A alone)", found.fixed), ("broken (right in B alone)", found.broken)):
        yield f"{len(ids):,} {title}{', such as' if len(ids) > 3 else ':' if ids else ''}"
        yield from (text(f"  {key if len(key) < 78 else '…' + key[-76:]}", "dim") for key in ids[:3])


def sweep_table(result: SweepResult) -> Parts:
    axes = list(dict.fromkeys(key for row in result.rows for key in row.choices))
    names = list(dict.fromkeys(name for row in result.rows for name in row.metrics))
    averages = any(len(row.runs) > 1 for row in result.rows)
    rows = [
        [
            *([row.choices.get(axis, "") for axis in axes] if len(axes) <= 3 else [describe(row.choices)]),
            *(estimate_cell(row.metrics.get(name), interval=name == names[-1]) for name in names),
            f"{len(row.runs)} runs" if averages else row.runs[0].id,
        ]
        for row in result.rows
    ]
    if rows:
        words = axes if len(axes) <= 3 else ["cell"]
        titles = [*map(title_of, names[:-1]), f"{title_of(names[-1]):>4}".ljust(14)]
        yield table([*words, *titles, "mean of" if averages else "run"], rows, left=range(len(words)))
    noted: dict[str, list[str]] = {}
    for run in (run for row in result.rows for run in row.runs):
        noted.setdefault(caveat_of(run.record), []).append(run.id)
    yield from (text(f"{some(ids)}: {note}", "dim") for note, ids in noted.items() if note)
    everything = [cell.choices for cell in result.cells]
    for cell in result.chosen:
        if cell.run:
            yield f"\nChosen on dev: {describe(differing({**cell.choices, 'split': 'dev'}, everything))}"
            yield from run_summary(cell.run)
    yield from _failures(result.failed, result.cells)


def dry_run(result: SweepResult) -> Parts:
    everything = [cell.choices for cell in result.cells]
    rows = [
        [
            describe(differing(x.choices, everything)),
            *(f"{x.work[key]:,}" for key in ("examples", "queries")),
            "yes" * x.work["fits"],
        ]
        for x in result.cells
        if x.work
    ]
    if rows:
        yield table(["cell", "examples", "queries", "fits"], rows)
    queries, fits = (sum(cell.work.get(key, 0) for cell in result.cells) for key in ("queries", "fits"))
    finished = sum(cell.reused for cell in result.cells)
    work = f"{len(rows)} to run, with {queries:,} queries and at most {fits} fits"
    yield f"{len(result.cells)} cells: {finished} finished, {work}."
    yield from _failures(result.failed, result.cells)


def _failures(failed: Sequence[Cell], cells: Sequence[Cell]) -> Parts:
    for cell in failed:
        yield text(f"failed: {describe(differing(cell.choices, [x.choices for x in cells]))}: {cell.error}", "red")
