"""A command: `bench latest` prints the id of the newest run, for use in a shell."""

import click

from bench_harness import UserError, hookimpl, list_runs


@click.command()
def latest() -> None:
    """Print the id of the newest run."""
    runs = list_runs()
    if not runs:
        raise UserError("there are no runs yet. Make one with `bench run`.")
    click.echo(runs[-1].id)


@hookimpl
def bench_commands() -> list[click.Command]:
    return [latest]
