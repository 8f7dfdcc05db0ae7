"""Tasks that follow the states of entities through a procedure."""

from typing import Any

from bench_harness import Component

COMPONENTS: list[Component[Any]] = []
