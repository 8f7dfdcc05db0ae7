"""What a builder gets beside its options: the means to build other components by name."""

import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from bench_harness._api.model import Identity, Model
from bench_harness._api.options import Options, shareable
from bench_harness._api.queries import Answer, Query
from bench_harness._api.task import Card, Task
from bench_harness._plugins.registry import Entry, Registry
from bench_harness._util.errors import UserError

if TYPE_CHECKING:
    from bench_harness._api.metric import Metric

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Built(Generic[T]):
    value: T
    entry: Entry
    argument: str
    options: Options

    @property
    def name(self) -> str:
        """As the user would type it, but with no absolute path."""
        component = self.entry.component.name
        if not self.argument:
            return component
        shown = PurePath(self.argument).name if PurePath(self.argument).is_absolute() else shareable(self.argument)
        return str(shown) if component == "transformers" else f"{component}:{shown}"


@dataclass(frozen=True, kw_only=True)
class Context:
    registry: Registry = field(default_factory=Registry)
    argument: str = ""
    """What followed the colon in `name:argument`."""
    sample: bool = False
    """For tasks: whether the built-in sample is wanted instead of the data."""
    traits: frozenset[str] = frozenset()
    """For prompters: the model's traits."""
    task_card: Card | None = None

    @property
    def card(self) -> Card:
        """For prompters: the card of the task."""
        if self.task_card is None:
            raise LookupError("only a prompter's builder has a card")
        return self.task_card

    def require_inputs(self, *names: str) -> None:
        """For prompters: refuse a task that lacks one of these inputs."""
        if not set(names) <= set(self.card.inputs):
            wanted, found = ", ".join(names), ", ".join(self.card.inputs)
            raise UserError(f"this needs a task with the inputs {wanted}; {self.card.name} has {found}.")

    def build(self, kind: str, name: str, options: Mapping[str, Any] | None = None) -> Built[Any]:
        entry, argument = self.registry.resolve(kind, name)
        component = entry.component
        parsed = component.options.parse(options or {}, section=f"metric.{name}" if kind == "metric" else kind)
        builder = pkgutil.resolve_name(component.build) if isinstance(component.build, str) else component.build
        value = builder(parsed, replace(self, argument=argument))
        if isinstance(value, Model):
            value.identity = Identity(component=component.name, version=entry.plugin.version, options=parsed)
        return Built(value=value, entry=entry, argument=argument, options=parsed)

    def task(self, name: str, options: Mapping[str, Any] | None = None) -> Task:
        task: Task = self.build("task", name, options).value
        return task

    def model(self, name: str, options: Mapping[str, Any] | None = None) -> Model:
        model: Model = Context(registry=self.registry).build("model", name, options).value
        return model

    def metric(self, name: str, options: Mapping[str, Any] | None = None) -> "Metric":
        metric: Metric = self.build("metric", name, options).value
        return metric

    def ask(self, model: str, queries: Sequence[Query]) -> list[Answer]:
        """The answers of an unfitted model, through the cache."""
        from bench_harness._engine.asking import ask_once

        return ask_once(self.model(model), model, queries)
