"""The official metrics of the state-tracking benchmarks."""

from typing import Any

from bench_harness import Component

COMPONENTS: list[Component[Any]] = []
