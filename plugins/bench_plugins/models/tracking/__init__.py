"""Models that track the states of entities."""

from typing import Any

from bench_harness import Component

COMPONENTS: list[Component[Any]] = []
