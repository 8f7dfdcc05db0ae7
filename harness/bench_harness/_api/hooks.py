"""The five hooks. Each returns light records, so that heavy imports wait until something is built."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pluggy

from bench_harness._api.options import Options

if TYPE_CHECKING:
    from bench_harness import Context, Metric, Model, Prompter, Slicer, Task

T_co = TypeVar("T_co", covariant=True)
hookspec = pluggy.HookspecMarker("bench")
hookimpl = pluggy.HookimplMarker("bench")


@dataclass(frozen=True, kw_only=True)
class Component(Generic[T_co]):
    name: str
    build: "Callable[[Any, Context], T_co] | str"
    """Called with the options and a `Context`. A string, `package.module:name`, is imported when it is needed."""
    summary: str = ""
    options: type[Options] = Options
    argument: str = ""
    """For a component that is named `name:ARGUMENT`, what the argument is."""
    default_model: str = ""
    """For a prompter, the model to use when none is given."""
    default_model_options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Options, as dotted keys, that suit that model while it is untrained. Runs print and record them as a card's."""
    rank: int | None = None
    """For a prompter that may be chosen when none is given: the lowest rank that suits the task and model wins."""


@hookspec
def bench_tasks() -> "Iterable[Component[Task]]":
    """The tasks of this plugin."""
    return ()


@hookspec
def bench_prompters() -> "Iterable[Component[Prompter]]":
    """The prompters of this plugin."""
    return ()


@hookspec
def bench_models() -> "Iterable[Component[Model]]":
    """The models of this plugin."""
    return ()


@hookspec
def bench_metrics() -> "Iterable[Component[Metric]]":
    """The metrics of this plugin."""
    return ()


@hookspec
def bench_slicers() -> "Iterable[Component[Slicer]]":
    """The slicers of this plugin."""
    return ()
