"""The built-in tasks."""

from typing import Any

from bench_harness import Component, hookimpl
from bench_tasks import attributes, coref, own, schemas, suites, tracking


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
