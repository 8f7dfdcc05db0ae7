"""Running the cells of a sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench_harness._api.options import flatten
from bench_harness._engine.fit_data import choose_data
from bench_harness._engine.keys import cell_key, system_key
from bench_harness._engine.measuring import definitions
from bench_harness._engine.plan import Plan
from bench_harness._engine.planning import ModelShelf, make_plan
from bench_harness._engine.predicting import first_queries
from bench_harness._engine.request import make_request
from bench_harness._engine.run import execute
from bench_harness._plugins.registry import Registry
from bench_harness._stats.averages import mean_estimates
from bench_harness._store.records import Estimate
from bench_harness._store.runs import Run, list_runs
from bench_harness._util.errors import UserError, log, unknown
from bench_harness._workflows.sweep_file import read_sweep


@dataclass(frozen=True, kw_only=True)
class Cell:
    choices: Mapping[str, Any]
    run: Run | None = None
    reused: bool = False
    error: str = ""
    work: Mapping[str, int] = field(default_factory=dict)
    """In a dry run: the examples and queries to answer, and whether a model is fitted."""


@dataclass(frozen=True, kw_only=True)
class SweepRow:
    choices: Mapping[str, Any]
    """Those that tell it from the other rows."""
    runs: Sequence[Run]
    metrics: Mapping[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class SweepResult:
    cells: Sequence[Cell]
    rows: Sequence[SweepRow]
    """The finished cells, averaged over the axes that were asked for."""
    chosen: Sequence[Cell]
    """With `choose`, the best cell of each task, on test."""
    slices: Sequence[str]

    @property
    def failed(self) -> list[Cell]:
        return [cell for cell in (*self.cells, *self.chosen) if cell.error]

    def as_json(self) -> dict[str, Any]:
        def cell(x: Cell) -> dict[str, Any]:
            return {**vars(x), "run": x.run and x.run.id}

        rows = [
            {
                "choices": x.choices,
                "runs": [r.id for r in x.runs],
                "metrics": {k: dict(v) for k, v in x.metrics.items()},
            }
            for x in self.rows
        ]
        return {"cells": list(map(cell, self.cells)), "rows": rows, "chosen": list(map(cell, self.chosen))}


def sweep(
    file: str | Path,
    *,
    small: bool = False,
    dry_run: bool = False,
    average: Sequence[str] = (),
    limit: int | None = None,
    sample: bool = False,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> SweepResult:
    """Run a sweep file or a recipe, as `bench sweep` does. `limit`, `sample` and `options` apply to every cell."""
    spec, path = read_sweep(file, small=small)
    overrides = {"limit": limit, "sample": sample, "split": spec.choose and "dev"}
    choices = spec.cells({key: value for key, value in overrides.items() if value} | flatten(options or {}))
    averaged = {"seed", *(average or spec.average)}
    for axis in averaged - {"seed", *(key for cell in choices for key in cell)}:
        raise unknown("axis", axis, {key for cell in choices for key in cell})
    runner = _Runner(registry or Registry(), path.parent, dry_run=dry_run)
    cells = runner.run_all(choices)
    columns = [name.replace("-", "_") for name in (*spec.columns, *filter(None, [spec.choose]))]
    rows, chosen = _rows(cells, averaged, columns), []
    if spec.choose and not dry_run:
        best = _best_rows(rows, columns[-1])
        winners = [cell for cell in cells if any(cell.run is run for row in best for run in row.runs)]
        chosen = runner.run_all([{**cell.choices, "split": "test"} for cell in winners])
    return SweepResult(cells=cells, rows=rows, chosen=chosen, slices=spec.slices)


class _Runner:
    def __init__(self, registry: Registry, folder: Path, *, dry_run: bool) -> None:
        self._registry, self._folder, self._dry_run = registry, folder, dry_run
        self._shelf = ModelShelf()
        self._runs = list_runs()

    def run_all(self, cells: Sequence[Mapping[str, Any]]) -> list[Cell]:
        """Cells that share a model run together, so that it loads once."""
        models = [
            repr([(k, v) for k, v in cell.items() if k.partition(".")[0] in ("model", "train")]) for cell in cells
        ]
        done: dict[int, Cell] = {}
        for i in sorted(range(len(cells)), key=lambda i: models.index(models[i])):
            if not self._dry_run:
                log.info("cell %d of %d: %s", len(done) + 1, len(cells), describe(differing(cells[i], cells)))
            try:
                done[i] = self._run(cells[i])
            except Exception as error:  # One cell's fault, even a plugin's bug, must not lose the others.
                cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
                log.debug("the cell failed", exc_info=True)
                done[i] = Cell(choices=cells[i], error=cause)
        return [done[i] for i in range(len(cells))]

    def _run(self, choices: Mapping[str, Any]) -> Cell:
        plain = {key: value for key, value in choices.items() if "." not in key}
        if "task" not in plain:
            raise UserError("the cell names no task.")
        for key in ("task", "model"):  # Paths are relative to the sweep file.
            beside = self._folder / str(plain.get(key))
            if beside.is_file() if key == "task" else (beside / "config.json").is_file():
                plain[key] = beside
        options = {key: value for key, value in choices.items() if "." in key}
        plan = make_plan(make_request(**plain, options=options), self._registry, shelf=self._shelf)
        cell, examples = Cell(choices=choices), plan.examples
        if run := self._finished(plan):
            return replace(cell, run=run, reused=True)
        if not self._dry_run:
            return replace(cell, run=execute(plan))
        queries = sum(len(x.queries) for x in first_queries(examples, plan.prompter.value, None, plan.request.seed))
        return replace(cell, work={"examples": len(examples), "queries": queries, "fits": plan.fits})

    def _finished(self, plan: Plan) -> Run | None:
        """The latest run that holds all that this plan would give."""
        assert plan.model is not None
        key = cell_key(plan, system_key(plan), choose_data(plan), definitions(plan.metrics))
        found = next((run for run in reversed(self._runs) if run.record.cell_key == key), None)
        return plan.model.value.processes.broadcast(found)


def differing(choices: Mapping[str, Any], cells: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What tells a cell from the others. A name stands for the choices of its system."""
    namesakes = [cell for cell in cells if cell.get("name") == choices.get("name")]
    keys = [key for key in choices if any(cell.get(key) != choices[key] for cell in namesakes)]
    keys += [key for key in ("name", "task") if key in choices and any(x.get(key) != choices[key] for x in cells)]
    return {key: choices[key] for key in keys or [key for key in ("name", "task") if key in choices]}


def describe(choices: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in choices.items())


def _rows(cells: Sequence[Cell], averaged: set[str], columns: Sequence[str]) -> list[SweepRow]:
    kept = [{key: value for key, value in cell.choices.items() if key not in averaged} for cell in cells]
    rows = []
    for choices in {repr(choices): choices for choices in kept}.values():
        members = [cell.run for cell, other in zip(cells, kept, strict=True) if other == choices]
        # A mean over only the cells that worked would pass for the whole.
        if len(runs := [run for run in members if run]) == len(members):
            metrics = mean_estimates(runs, list(dict.fromkeys(columns or runs[0].columns)))
            rows.append(SweepRow(choices=differing(choices, kept), runs=runs, metrics=metrics))
    return rows


def _best_rows(rows: Sequence[SweepRow], metric: str) -> list[SweepRow]:
    best: dict[str, SweepRow] = {}
    for row in rows:
        if metric not in row.metrics:
            raise unknown("metric", metric, row.runs[0].metrics, where="in `choose`")
    for row in sorted(
        rows, key=lambda x: x.metrics[metric].value * (-1 if x.metrics[metric].better == "higher" else 1)
    ):
        best.setdefault(row.runs[0].record.task, row)
    return list(best.values())
