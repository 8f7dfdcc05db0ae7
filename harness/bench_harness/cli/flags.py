"""Flags that several commands take."""

import json
import logging
from collections.abc import Callable, Sequence
from typing import Any

import click

from bench_harness._plugins.registry import Registry
from bench_harness._util.errors import UserError, log

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _remember(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> None:
    context.meta.setdefault(f"bench.{parameter.name}", []).extend(values)


def _debug(context: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        log.setLevel(logging.DEBUG)


def _pairs(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise UserError(f"write the option '{value}' as SECTION.NAME=VALUE, such as -o prompter.k=10.")
    return {key.strip(): rest for key, _, rest in (value.partition("=") for value in values)}


def _words(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> list[str]:
    return [word.strip() for value in values for word in value.split(",") if word.strip()]


def names(*declarations: str, help: str) -> Decorator:
    """A flag for names, which may be repeated or joined by commas."""
    return click.option(*declarations, multiple=True, metavar="A,B", callback=_words, help=help)


def registry() -> Registry:
    meta = click.get_current_context().meta
    return Registry(files=meta.get("bench.plugin", ()), disabled=meta.get("bench.disable", ()))


def print_json(value: Any, *, indent: int | None = 1) -> None:
    click.echo(json.dumps(value, indent=indent))


_hidden: dict[str, Any] = {"expose_value": False, "is_eager": True}
common = together(
    click.option(
        "--plugin", multiple=True, metavar="FILE.py", callback=_remember, help="Load a one-file plugin.", **_hidden
    ),
    click.option("--disable", multiple=True, metavar="NAME", callback=_remember, help="Turn a plugin off.", **_hidden),
    click.option("--debug", is_flag=True, callback=_debug, help="Show tracebacks.", **_hidden),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
options = click.option(
    "-o",
    "--option",
    "options",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_pairs,
    help="Set an option: see `bench list`.",
)
split = click.option("--split", help="By default test, or dev where there is no labelled test.")
sample = click.option(
    "--sample", is_flag=True, default=None, help="Use the task's small sample, which is no benchmark."
)
limit = click.option("--limit", type=click.IntRange(1), metavar="N", help="Take this many examples, in whole groups.")
name = click.option("--name", help="The run's name in leaderboards.")
metrics = names("--metrics", help="Metrics to measure besides the task's own.")
choices = together(
    click.argument("task"),
    click.option("--prompter", help="By default one that suits the task and the model."),
    click.option("--model", help="A name, backend:name, or a hub name or folder."),
    split,
    limit,
    click.option("--shots", type=click.IntRange(0), metavar="K", help="Solved examples before each question."),
    click.option("--train", is_flag=True, default=None, help="Fine-tune first, or reuse the checkpoint."),
    click.option("--seed", type=int, help="Seeds every random choice. 0 by default."),
    name,
    metrics,
    options,
    click.option("--config", metavar="FILE", help="A YAML file of these choices. Flags win."),
    sample,
    click.option("--no-cache", "cache", flag_value=False, default=None, help="Neither read nor keep cached answers."),
)
