"""The built-in prompters."""

from typing import Any

from bench_harness import Component, hookimpl
from bench_plugins.prompters import attributes, coref, general, tracking


@hookimpl
def bench_prompters() -> list[Component[Any]]:
    """The prompters of each family."""
    return [*general.COMPONENTS, *attributes.COMPONENTS, *coref.COMPONENTS, *tracking.COMPONENTS]
