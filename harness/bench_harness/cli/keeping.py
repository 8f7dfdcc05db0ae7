"""Commands that keep runs and the cache in order: `runs` and `cache`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import bench_harness as harness
from bench_harness._util.errors import UserError, log
from bench_harness._util.text import counted
from bench_harness.cli import flags
from bench_harness.cli.running import print_run

yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")


def _confirm(question: str) -> bool:
    if not sys.stdin.isatty():
        raise UserError("nothing was removed, since there is no terminal to ask at. Add --yes.")
    with suppress(click.Abort):
        if click.confirm(question, err=True):
            return True
    log.info("nothing was removed")
    return False


@click.group(invoke_without_command=True)
@flags.together(flags.as_json, flags.common)
def runs(as_json: bool) -> None:
    """List the stored runs, oldest first, or change them."""
    if click.get_current_context().invoked_subcommand is None:
        print_runs(as_json=as_json)


def print_runs(*, as_json: bool) -> None:
    """Print the runs of the runs folder."""
    from bench_harness._store.runs import with_sound_resamples
    from bench_harness._views import keeping, terminal

    found = with_sound_resamples(harness.list_runs())
    if as_json:
        flags.print_json([run.as_json() for run in found])
    else:
        terminal.show(*keeping.run_list(found))


@runs.command()
@click.argument("run")
@click.argument("name")
@flags.common
def rename(run: str, name: str) -> None:
    """Give a RUN another NAME. An empty NAME takes its name away."""
    renamed = harness.rename_run(run, name)
    log.info("the run %s is now called %s", renamed.id, renamed.record.system)


@runs.command()
@click.argument("names", nargs=-1, required=True, metavar="RUN...")
@flags.together(yes, flags.common)
def remove(names: tuple[str, ...], yes: bool) -> None:
    """Delete runs, after asking. Their checkpoints stay: see `bench cache prune`."""
    folders = harness.remove_runs(*names, dry_run=True)
    for folder in folders:
        log.info("%s: %s", folder, _describe(folder))
    if yes or _confirm(f"Remove {counted(len(folders), 'run')}?"):
        harness.remove_runs(*folders)
        log.info("removed %s", counted(len(folders), "run"))


def _describe(folder: Path) -> str:
    try:
        record = harness.load_run(folder).record
    except UserError:
        return "a run that cannot be read"
    return f"{record.system} on {record.task} {record.split}"


@runs.command("add-metrics")
@click.argument("run")
@click.argument("metrics", nargs=-1, required=True, metavar="METRIC...")
@flags.together(flags.options, flags.as_json, flags.common)
def add_metrics(run: str, metrics: tuple[str, ...], options: dict[str, str], as_json: bool) -> None:
    """Measure more metrics on a RUN, without its model. `bench list metrics` names them."""
    print_run(harness.add_metrics(run, *metrics, options=options, registry=flags.registry()), as_json)


@click.group(invoke_without_command=True)
@flags.together(flags.as_json, flags.common)
def cache(as_json: bool) -> None:
    """List or prune the checkpoints and the cached answers."""
    from bench_harness._views import keeping, terminal

    if click.get_current_context().invoked_subcommand is not None:
        return
    entries = harness.list_cache()
    if as_json:
        flags.print_json([entry.as_json() for entry in entries])
    else:
        terminal.show(*keeping.cache_list(entries))


@cache.command()
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@click.option("--older-than", type=click.FloatRange(0), metavar="DAYS", help="Spare what has been used since then.")
@click.option("--all", "everything", is_flag=True, help="Delete all answers and checkpoints, needed or not.")
@click.option("--dry-run", is_flag=True, help="List what would go, and delete nothing.")
@flags.together(yes, flags.common)
def prune(keys: tuple[str, ...], yes: bool, dry_run: bool, **choices: Any) -> None:
    """Delete the checkpoints that no stored run needs, or the entries with these KEYs, after asking."""
    from bench_harness._views import keeping, terminal

    chosen = harness.prune_cache(*keys, dry_run=True, **choices)
    if not chosen:
        log.info("there is nothing to prune")
        return
    terminal.show(*keeping.cache_list(chosen))
    if not dry_run and (yes or _confirm("Delete these?")):
        deleted = harness.prune_cache(*(entry.key for entry in chosen))
        log.info("deleted %s", keeping.total_of(deleted))


COMMANDS = (runs, cache)
