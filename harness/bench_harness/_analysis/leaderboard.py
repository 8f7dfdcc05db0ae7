"""Ranking runs that were scored on the same examples, beside the published rows."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import stdev
from typing import Literal

from bench_harness._api.task import Card
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._stats.averages import mean_estimates, mean_resamples, system_names
from bench_harness._stats.significance import holm, paired
from bench_harness._store.records import Estimate, RunRecord
from bench_harness._store.runs import Run, list_runs
from bench_harness._util.errors import UserError, unknown
from bench_harness._util.folders import runs_dir, shipped
from bench_harness._util.yaml import Record

LEVEL = 0.05


class Standing(Record):
    system: str
    origin: Literal["run", "project", "published"]
    """`project` is a run that ships with bench."""
    metrics: dict[str, Estimate]
    rank: int | None = None
    tied: bool = False
    """Whether a paired test, corrected by Holm's method, cannot tell it from the best."""
    runs: tuple[str, ...] = ()
    """One for each seed."""
    spread: float | None = None
    """The standard deviation over seeds of the number that ranks."""
    source: str = ""
    note: str = ""


class Leaderboard(Record):
    """The systems that were scored on one set of examples."""

    task: str
    split: str
    subset: str
    """How the examples differ from the whole split, if they do."""
    examples: int | None
    columns: tuple[str, ...]
    sort: str
    rows: tuple[Standing, ...]


def leaderboard(
    *tasks: str | Path,
    split: str | None = None,
    metrics: Sequence[str] = (),
    sort: str | None = None,
    runs: Sequence[Run] | None = None,
    project: bool = True,
    registry: Registry | None = None,
) -> list[Leaderboard]:
    """A board for each task and set of examples. With no task, those that the runs are of.

    `runs` are by default those in the runs folder. `project` adds the results that ship with bench.
    """
    own = list_runs() if runs is None else list(runs)
    measured = list_runs(shipped("results")) if project else []
    boards = []
    for task in dict.fromkeys(map(str, tasks) if tasks else (run.record.task for run in own or measured)):
        card = _card(task, own + measured, registry)
        mine = [run for run in own if run.record.task == card.name]
        splits = [split] if split else sorted({run.record.split for run in mine}, key=card.default_split.__ne__)
        if split and split not in card.splits:
            raise unknown("split", split, card.splits, where=card.name)
        for name in splits[: 1 if tasks else None] or [card.default_split]:
            found = [run for run in measured + mine if (run.record.task, run.record.split) == (card.name, name)]
            boards += _boards(card, name, found, {run.path for run in mine}, metrics, sort)
    if not boards:
        raise UserError(f"there are no such runs in {runs_dir()}. Make one with `bench run`.")
    return boards


def _card(task: str, runs: Sequence[Run], registry: Registry | None) -> Card:
    cards = {run.record.task: run.record.card for run in runs}
    if task in cards:
        return cards[task]
    registry = registry or Registry()
    if "." not in task and task not in registry.names("task"):
        raise unknown("task", task, sorted({*cards, *registry.names("task")}))
    return Context(registry=registry).task(task).card


def subset_of(record: RunRecord) -> str:
    """How a run's examples differ from the whole split."""
    words = ["sample, no benchmark"] if record.sample else []
    return ", ".join([*words, *([f"--limit {record.limit}"] if record.limit else []), *record.task_changes])


def _boards(
    card: Card, split: str, runs: Sequence[Run], own: set[Path], metrics: Sequence[str], sort: str | None
) -> list[Leaderboard]:
    published = [
        Standing(
            system=row.system,
            origin="published",
            metrics={name: Estimate(value=value) for name, value in row.metrics.items()},
            source=row.source,
            note=row.caveat,
        )
        for row in card.published
        if row.split == split
    ]
    scored: list[Standing | Run] = [*published, *runs]
    known = {name: x.better for row in scored for name, x in row.metrics.items()}
    metrics, sort = [name.replace("-", "_") for name in metrics], sort and sort.replace("-", "_")
    for name in {*metrics, *filter(None, [sort])} - set(known) if known else ():
        raise unknown("metric", name, known, where=card.name)
    columns = metrics or [name for name in card.column_names if name in known] or list(known)[:1]
    if not columns:
        return []
    key = sort or (card.column_names[-1] if card.column_names[-1] in columns else columns[0])
    columns, sign = list(dict.fromkeys([*columns, key])), -1 if known[key] == "higher" else 1

    def board(members: Sequence[Run], extra: Sequence[Standing]) -> Leaderboard:
        rows = [*_ranked(members, own, columns, key, sign), *extra]
        rows.sort(key=lambda row: sign * row.metrics[key].value if key in row.metrics else float("inf"))
        subset = min((subset_of(run.record) for run in members), key=len, default="")
        count = members[0].record.examples if members else None
        return Leaderboard(
            task=card.name,
            split=split,
            subset=subset,
            examples=count,
            columns=tuple(columns),
            sort=key,
            rows=tuple(rows),
        )

    sets: dict[str, list[Run]] = {}
    for run in runs:
        sets.setdefault(run.record.data_fingerprint, []).append(run)
    whole = [members for members in sets.values() if any(not subset_of(run.record) for run in members)]
    parts = [x for x in sets.values() if x not in whole and any(run.path in own for run in x)]
    first = [board(members, published) for members in whole or [[]] if members or published]
    return [*first, *(board(members, ()) for members in parts)]


def _systems(runs: Iterable[Run], own: set[Path]) -> list[list[Run]]:
    """For each system, its latest run with each seed. A user's run replaces the project's run of the same system."""
    runs = list(runs)
    repeated = {run.record.system_fingerprint for run in runs if run.path in own}
    systems: dict[tuple[str, str], dict[int, Run]] = {}
    for run in runs:
        if run.path in own or run.record.system_fingerprint not in repeated:
            systems.setdefault((run.record.system_fingerprint, run.record.name), {})[run.record.seed] = run
    return [list(seeds.values()) for seeds in systems.values()]


def _ranked(runs: Sequence[Run], own: set[Path], columns: Sequence[str], key: str, sign: int) -> list[Standing]:
    systems = _systems(runs, own)
    estimates = [mean_estimates(seeds, columns) for seeds in systems]
    values = {i: sign * found[key].value for i, found in enumerate(estimates) if key in found}
    tied = set()
    if values:
        best = min(values, key=values.__getitem__)
        top = mean_resamples(systems[best], key)
        tests = {i: paired(0, top, mean_resamples(systems[i], key)).p for i in values if i != best}
        p_values = {i: p for i, p in tests.items() if p is not None}
        tied = {i for i, p in zip(p_values, holm(list(p_values.values())), strict=True) if p > LEVEL}
    return [
        Standing(
            system=name,
            origin="run" if seeds[0].path in own else "project",
            metrics=estimates[i],
            rank=1 + sum(value < values[i] for value in values.values()) if i in values else None,
            tied=i in tied,
            runs=tuple(run.id for run in seeds),
            spread=stdev(run.metrics[key].value for run in seeds) if len(seeds) > 1 and i in values else None,
            note=caveat_of(seeds[0].record),
        )
        for i, (name, seeds) in enumerate(zip(system_names([seeds[0] for seeds in systems]), systems, strict=True))
    ]


def caveat_of(record: RunRecord) -> str:
    if record.options.get("decision.at_least_one"):
        return "Always answers its top label (decision.at_least_one)."
    return " ".join(f"With {change}." for change in record.task_changes)
