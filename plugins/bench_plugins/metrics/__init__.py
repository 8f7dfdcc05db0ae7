"""The built-in metrics."""

from typing import Any

from bench_harness import Component, hookimpl
from bench_plugins.metrics import coref, general, schemas, tracking


@hookimpl
def bench_metrics() -> list[Component[Any]]:
    """The metrics of each family."""
    return [*general.COMPONENTS, *coref.COMPONENTS, *schemas.COMPONENTS, *tracking.COMPONENTS]
