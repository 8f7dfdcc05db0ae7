"""Pronoun schemas: a sentence, and two candidates of which one is right."""

from typing import Any

from bench_harness import Component

COMPONENTS: list[Component[Any]] = []
