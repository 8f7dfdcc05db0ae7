"""Commands that make runs: `run`, `prompts`, `score` and `sweep`."""

import os
from typing import Any

import click

import bench_harness as harness
from bench_harness.cli import flags


def _print_run(run: harness.Run, as_json: bool) -> None:
    from bench_harness._views import runs, terminal

    if os.environ.get("RANK", "0") == "0":
        flags.print_json(run.as_json()) if as_json else terminal.show(*runs.run_summary(run))


@click.command()
@flags.together(flags.choices, flags.as_json, flags.common)
def run(task: str, as_json: bool, metrics: list[str], **choices: Any) -> None:
    """Evaluate a model on TASK, a name or a YAML card."""
    _print_run(harness.run(task, metrics=metrics or None, registry=flags.registry(), **choices), as_json)


@click.command()
@flags.together(flags.choices, flags.as_json, flags.common)
def prompts(task: str, as_json: bool, **choices: Any) -> None:
    """Print what the model would be asked, as it would see it."""
    from bench_harness._util.text import printable

    for line in harness.prompts(task, registry=flags.registry(), **choices):
        if as_json:
            flags.print_json(line, indent=None)
            continue
        target = ", ".join(line["target"]) if isinstance(line["target"], tuple) else line["target"]
        options = f" (of {', '.join(line['options'])})" if "options" in line else ""
        click.secho(printable(f"--- {line['example']}"), dim=True)
        click.echo(printable(line["prompt"]))
        click.secho(printable(f"--> {target or '(none)'}{options}"), fg="green")


@click.command()
@click.argument("task")
@click.argument("file")
@click.option("--reader", help="One of the task's readers, for a format of its own.")
@flags.together(
    flags.split, flags.limit, flags.name, flags.metrics, flags.options, flags.sample, flags.as_json, flags.common
)
def score(task: str, file: str, as_json: bool, **choices: Any) -> None:
    """Score predictions that were made elsewhere."""
    given = {key: value for key, value in choices.items() if value is not None}
    _print_run(harness.score(task, file, registry=flags.registry(), **given), as_json)


@click.command()
@click.argument("file")
@click.option("--small", is_flag=True, help="Run the variant for a small machine.")
@click.option("--dry-run", is_flag=True, help="Count the work, and do none of it.")
@flags.names("--average", help="Axes to average over in the table.")
@flags.together(flags.limit, flags.options, flags.sample, flags.as_json, flags.common)
def sweep(file: str, as_json: bool, **choices: Any) -> int:
    """Run a grid from a YAML FILE, or a recipe by name: see `bench list recipes`."""
    from bench_harness._views import analyses, runs, terminal

    registry = flags.registry()
    result = harness.sweep(file, registry=registry, **choices)
    if os.environ.get("RANK", "0") != "0":
        return 0
    if as_json:
        flags.print_json(result.as_json())
    elif choices["dry_run"]:
        terminal.show(*analyses.dry_run(result))
    else:
        terminal.show(*analyses.sweep_table(result))
        for made in filter(None, (cell.run for cell in result.cells)):
            for by in result.slices:
                terminal.show("", terminal.text(f"{made.record.system} on {made.record.task}", "bold"))
                try:
                    terminal.show(*runs.slicing(harness.slices(made, by, registry=registry)))
                except harness.UserError as error:
                    harness.log.warning("no slices by %s: %s", by, error)
    return 1 if result.failed else 0


COMMANDS = (run, prompts, score, sweep)
