"""The built-in tasks."""

from typing import Any

import click

from bench_harness import Component, hookimpl
from bench_tasks import attributes, coref, own, schemas, suites, tracking
from bench_tasks.coref.command import export_clusters


@hookimpl
def bench_tasks() -> list[Component[Any]]:
    """The tasks of each family."""
    return [
        *attributes.COMPONENTS,
        *coref.COMPONENTS,
        *own.COMPONENTS,
        *schemas.COMPONENTS,
        *tracking.COMPONENTS,
        *suites.COMPONENTS,
    ]


@hookimpl
def bench_commands() -> list[click.Command]:
    """The commands that the families add."""
    return [export_clusters]
