"""From what the user asked for to built components that are known to suit each other. No weights load here."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from bench_harness._api.data import Example
from bench_harness._api.model import Model
from bench_harness._api.options import Options, flatten, option, section
from bench_harness._api.prompter import Prompter
from bench_harness._api.task import Card, Task, read_split
from bench_harness._engine.decision import DecisionOptions
from bench_harness._engine.shots import ShotOptions, ShotPicker
from bench_harness._plugins.context import Built, Context
from bench_harness._plugins.registry import Registry
from bench_harness._util.errors import UserError, unknown
from bench_harness._util.hashing import digest
from bench_harness._util.yaml import Record

if TYPE_CHECKING:
    from bench_harness._api.metric import Metric


class FitOptions(Options):
    limit: int | None = option(None, "Fit on this many examples at most, in whole groups.", ge=1)
    tune_limit: int | None = option(None, "Choose epochs and thresholds on this many examples at most.", ge=1)
    tune_on: Literal["card", "held-out"] = option(
        "card",
        "card: the card's tuning split, unless it is absent or being scored. held-out: always training groups, so "
        "that dev and test are scored with one checkpoint.",
    )
    hold_out: float = option(0.15, "The share of training groups to hold out for tuning.", gt=0, lt=1)


CORE_OPTIONS: dict[str, type[Options]] = {"decision": DecisionOptions, "shots": ShotOptions, "fit": FitOptions}
SECTIONS = ("task", "prompter", "model", "metric", *CORE_OPTIONS)


class Request(Record):
    """The choices of one run, as flags, a config file or a sweep give them."""

    task: str
    prompter: str | None = None
    model: str | None = None
    split: str | None = None
    limit: int | None = Field(default=None, ge=1)
    shots: int = Field(default=0, ge=0)
    train: bool = False
    seed: int = 0
    name: str = ""
    metrics: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    sample: bool = False
    cache: bool = True


class TaskData:
    """A built task, and the splits of it and of other tasks, each read once."""

    def __init__(self, name: str, options: Mapping[str, Any], *, sample: bool, registry: Registry) -> None:
        self.context = Context(registry=registry, sample=sample)
        self._options = section(options, "task")
        self.built: Built[Task] = self.context.build("task", name, self._options)
        self.card = self.built.value.card
        self._splits: dict[str, Sequence[Example]] = {}

    def has(self, reference: str) -> bool:
        return "/" in reference or reference in self.card.splits

    def read(self, reference: str) -> Sequence[Example]:
        """The examples of `split` or `task/split`. Another task gets those of this one's options that it has too."""
        name, _, split = reference.rpartition("/")
        if reference not in self._splits:
            task = self.built.value
            if name not in ("", self.card.name):
                known = self.context.registry.resolve("task", name)[0].component.options.model_fields
                task = self.context.task(name, {key: value for key, value in self._options.items() if key in known})
            self._splits[reference] = read_split(task, split)
        return self._splits[reference]


@dataclass(frozen=True, kw_only=True)
class Plan:
    request: Request
    data: TaskData
    prompter: Built[Prompter]
    model: Built[Model] | None
    """Absent only when prompts are shown for no model in particular."""
    options: Mapping[str, Any]
    set_by_card: Mapping[str, Any]
    context: Context = field(repr=False)

    @property
    def split(self) -> str:
        return self.request.split or self.data.card.default_split

    @property
    def fits(self) -> bool:
        return self.request.train or bool(self.model and self.model.value.needs_fit & self.prompter.value.kinds)

    @cached_property
    def decision(self) -> DecisionOptions:
        return DecisionOptions.parse(section(self.options, "decision"), section="decision")

    @cached_property
    def fitting(self) -> FitOptions:
        return FitOptions.parse(section(self.options, "fit"), section="fit")

    @cached_property
    def shots(self) -> ShotOptions:
        given = ShotOptions.parse(section(self.options, "shots"), section="shots")
        method = given.method or ("balanced" if self.prompter.value.balanced_shots else "fixed")
        return given.model_copy(update={"method": method, "source": given.source or self.data.card.shots})

    def shot_picker(self) -> ShotPicker | None:
        if not self.request.shots:
            return None
        source = str(self.shots.source)
        if not self.data.has(source) and source in self.context.registry.names("task"):
            source += "/train"
        if not self.data.has(source):
            raise UserError(f"{self.data.card.name} has no '{source}' split for shots. Set shots.source=TASK/SPLIT.")
        pool = self.data.read(source)
        if missing := set(self.data.card.inputs) - set(pool[0].inputs):
            raise UserError(f"the shots from {source} lack the inputs {', '.join(sorted(missing))}.")
        return ShotPicker(pool, self.request.shots, self.shots, seed=self.request.seed, context=self.context)


def checked_options(options: Mapping[str, Any], sections: Sequence[str] = SECTIONS) -> dict[str, Any]:
    flat = flatten(options)
    for key in flat:
        head, dot, _ = key.partition(".")
        if not dot:
            raise UserError(f"the option '{key}' needs its section, as in SECTION.{key}: {', '.join(sections)}.")
        if head not in sections:
            raise unknown("section of options", head, sections)
    return flat


def build_metrics(names: Sequence[str], options: Mapping[str, Any], context: Context) -> "dict[str, Built[Metric]]":
    for key in section(options, "metric"):
        if key.partition(".")[0] not in [name.replace("-", "_") for name in names]:
            raise UserError(f"the option metric.{key} is for no metric of this run. Write metric.NAME.OPTION.")
    return {name: context.build("metric", name, section(options, f"metric.{name}")) for name in names}


def make_plan(
    request: Request, registry: Registry, *, models: dict[str, Built[Model]] | None = None, modelless: bool = False
) -> Plan:
    """`models` keeps the latest model between plans, so that a sweep loads each once."""
    given = checked_options(request.options)
    data = TaskData(request.task, given, sample=request.sample, registry=registry)
    card = data.card
    context = replace(data.context, task_card=card)

    def from_card(*names: str | None) -> dict[str, Any]:
        return {
            k: v for name in ("always", *names) for k, v in checked_options(card.options.get(name or "", {})).items()
        }

    prompter_name = request.prompter
    if prompter_name is None and request.model is None:
        prompter_name = _default_prompter(context, None)
    model_name = request.model
    if model_name is None and not modelless:
        model_name = registry.resolve("prompter", str(prompter_name))[0].component.default_model
        if not model_name:
            raise UserError(f"the prompter {prompter_name} has no default model. Give one with --model.")
    model = None
    if model_name is not None:
        model_options = section({**from_card(prompter_name, model_name), **given}, "model")
        # A fitted model is never handed to a run that wants it unfitted.
        key = digest(model_name, model_options, request.train)
        model = (models or {}).get(key) or Context(registry=registry).build("model", model_name, model_options)
        context = replace(context, traits=model.value.traits)
        prompter_name = prompter_name or _default_prompter(context, model.value)
    component = registry.resolve("prompter", str(prompter_name))[0].component
    suited = component.default_model_options if model_name == component.default_model and not request.train else {}
    set_by_card = {k: v for k, v in {**suited, **from_card(prompter_name, model_name)}.items() if k not in given}
    options = {**set_by_card, **given}
    prompter = context.build("prompter", str(prompter_name), section(options, "prompter"))
    plan = Plan(
        request=request,
        data=data,
        prompter=prompter,
        model=model,
        options=options,
        set_by_card=set_by_card,
        context=context,
    )
    _check(plan)
    if models is not None and model is not None:
        models.clear()
        if request.train or not plan.fits:
            models[key] = model
    return plan


def _suitable_prompters(context: Context, model: Model | None) -> list[str]:
    """Best first. One that the card has wording for is meant to be used, so it leads and its errors stand."""
    ranks = {e.component.name: e.component.rank for e in context.registry.entries("prompter") if e.component.rank}
    worded, suitable = context.card.wording, []
    for name in sorted(ranks, key=lambda name: (name not in worded, ranks[name])):
        try:
            prompter: Prompter = context.build("prompter", name).value
        except UserError:
            if name in worded:
                raise
            continue
        if model is None or prompter.kinds <= model.kinds:
            suitable.append(name)
    return suitable


def _default_prompter(context: Context, model: Model | None) -> str:
    for name in _suitable_prompters(context, model):
        return name
    raise UserError(f"no prompter suits {context.card.name} with this model. Name one with --prompter.")


def _check(plan: Plan) -> None:
    card: Card = plan.data.card
    if plan.split not in card.splits:
        raise unknown("split", plan.split, card.splits, where=card.name)
    _ = plan.shots, plan.fitting
    if plan.decision.at_least_one and card.kind != "many-of":
        raise UserError(f"decision.at_least_one is for many-of labels, and those of {card.name} are {card.kind}.")
    if plan.model is None:
        return
    model, name, kinds = plan.model.value, plan.model.name, plan.prompter.value.kinds
    if not set(model.inputs) <= set(card.inputs):
        raise UserError(
            f"{name} needs a task with the inputs {', '.join(model.inputs)}; {card.name} has {', '.join(card.inputs)}."
        )
    if lacking := kinds - model.kinds:
        pairings = [f"--prompter {other} --model {name}" for other in _suitable_prompters(plan.context, model)[:1]]
        if default := plan.prompter.entry.component.default_model:
            pairings.append(f"--prompter {plan.prompter.name} --model {default}")
        raise UserError(
            f"{plan.prompter.name} asks {' and '.join(sorted(kind.__name__ for kind in lacking))} queries, which "
            f"{name} does not answer.{' Try ' + ', or '.join(pairings) + '.' if pairings else ''}"
        )
    if plan.fits and not kinds <= model.trainable:
        raise UserError(f"{name} cannot be trained with {plan.prompter.name}. Leave out --train.")
    if plan.fits and not plan.data.has(card.fit):
        raise UserError(f"{name} must be fitted, and {card.name} has no '{card.fit}' split.")
    if int(os.environ.get("WORLD_SIZE", 1)) > model.processes.size:
        raise UserError(f"{name} runs in one process. Start it without torchrun or accelerate launch.")
