"""A suite: one model on several tasks, each with its usual settings."""

from pathlib import Path
from typing import Any

from bench_harness._api.options import flatten
from bench_harness._api.task import Suite
from bench_harness._engine.request import checked_options, make_request
from bench_harness._engine.task_data import TaskData
from bench_harness._plugins.registry import Registry
from bench_harness._util.errors import UserError
from bench_harness._workflows.cells import CellRunner
from bench_harness._workflows.sweep import SweepResult, rows_of


def run_suite(
    suite: str,
    *,
    config: str | Path | None = None,
    dry_run: bool = False,
    registry: Registry | None = None,
    **choices: Any,
) -> SweepResult:
    """Run every task of a suite, as `bench run SUITE` does. `choices` are those of `run`, and apply to each task.

    The result has a cell for each task. A task that fails loses no other.
    """
    registry = registry or Registry()
    request = make_request(config, task=suite, **choices)
    options = checked_options(request.options)
    task = TaskData(suite, options, sample=request.sample, registry=registry).built.value
    if not isinstance(task, Suite):
        raise UserError(f"{task.card.name} is one task, and not a suite. Use `run`.")
    given = request.model_dump(exclude_unset=True, exclude={"task", "options"})
    cell_choices = []
    for usual in task.runs:
        own = {key: value for key, value in usual.items() if key != "options"}
        cell_choices.append({**own, **flatten(usual.get("options", {})), **given, **options})
    cells = CellRunner(registry, Path(), dry_run=dry_run, reuse=False).run_all(cell_choices)
    return SweepResult(cells=cells, rows=rows_of(cells, (), ()), chosen=(), slices=())
