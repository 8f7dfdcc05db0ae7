"""Contract checks for plugins' tests. Each raises an `AssertionError` that says which promise was broken."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from bench_harness._analysis.slicing import build_slicer, slices
from bench_harness._api.data import Example, Mention, Prediction, take_groups
from bench_harness._api.metric import Outcomes
from bench_harness._api.prompter import Prompter
from bench_harness._api.queries import LOG_ZERO, Answer, Choose, Classify, Query
from bench_harness._api.task import read_split
from bench_harness._engine.asking import Asker
from bench_harness._engine.decision import predictions_from
from bench_harness._engine.fit_data import choose_data
from bench_harness._engine.fitting import Fitter
from bench_harness._engine.keys import data_fingerprint
from bench_harness._engine.planning import make_plan
from bench_harness._engine.predicting import first_queries, predict
from bench_harness._engine.request import make_request
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._store.runs import Run
from bench_harness._util.hashing import seeded

__all__ = ["check_metric", "check_model", "check_prompter", "check_slicer", "check_task"]

Settings = Mapping[str, Any] | None
EXAMPLES = 24


def check_task(name: str, *, options: Settings = None, sample: bool = False, registry: Registry | None = None) -> None:
    """Its examples come in a fixed order, match its card, and share no id or group between splits."""
    context = Context(registry=registry or Registry(), sample=sample)
    task, again = context.task(name, options), context.task(name, options)
    ids: dict[str, str] = {}
    groups: dict[str, str] = {}
    for split in task.card.splits:
        examples = read_split(task, split)
        assert data_fingerprint(examples) == data_fingerprint(read_split(again, split)), (
            f"{split} differs when read again"
        )
        for x in examples:
            assert ids.setdefault(x.id, split) == split, f"the id {x.id} is in two splits"
            assert groups.setdefault(x.group, split) == split, f"the group {x.group} is in two splits"
            assert set(x.inputs) == set(task.card.inputs), f"the inputs of {x.id} are not the card's"
            assert x.space.kind == task.card.kind, f"the labels of {x.id} are not of the card's kind"
            assert x.space.kind == "text" or set(x.labels) <= set(x.space.names), f"{x.id} has an unknown label"
            assert not x.space.exclusive or len(x.labels) == 1, f"{x.id} must have exactly one label"
            for m in (value for value in x.inputs.values() if isinstance(value, Mention)):
                assert x.inputs[m.input][m.start : m.end] == m.text, f"a mention of {x.id} is no span of its text"


def _plan(task: str, registry: Registry | None, **choices: Any) -> Any:
    request = make_request(task=task, sample=not task.endswith((".yaml", ".yml")), limit=EXAMPLES, **choices)
    return make_plan(request, registry or Registry(), modelless=True)


def _ideal(query: Query, target: Any) -> Answer:
    if isinstance(query, Choose):
        return Answer(logprobs=[0.0 if choice.name == target else LOG_ZERO for choice in query.options])
    if isinstance(query, Classify):
        return Answer(scores={name: float(name in target) for name in (*query.item.space.names, *target)})
    return Answer(text=f" {target or 'Let me think.'}")


def check_prompter(
    name: str, task: str, *, options: Settings = None, shots: int = 0, registry: Registry | None = None
) -> None:
    """It is seeded, does not depend on the order of examples, and reads its own targets as the gold labels.

    `task` is a built-in task, whose sample is used, or a card. `options` are the prompter's.
    """
    plan = _plan(task, registry, prompter=name, shots=shots, options={"prompter": options or {}})
    prompter: Prompter = plan.prompter.value
    examples: Sequence[Example] = take_groups(plan.data.read(plan.split), EXAMPLES)
    forwards = list(first_queries(examples, prompter, plan.shot_picker(), 0))
    backwards = list(first_queries(examples[::-1], prompter, plan.shot_picker(), 0))[::-1]
    assert forwards == backwards, "its queries depend on the order of examples, or on chance that is not `rng`"
    for example, x in zip(examples, forwards, strict=True):
        assert x.queries, f"it asks nothing about {example.id}"
        while len(x.answers) < len(x.queries):
            x.answers += [_ideal(query, prompter.target(example, query)) for query in x.queries[len(x.answers) :]]
            x.queries += prompter.follow_up(x.item, x.queries, x.answers)
        assert {type(query) for query in x.queries} <= prompter.kinds, "it asks a kind of query that is not in `kinds`"
        lessons = [list(prompter.training_queries(example, seeded(0))) for _ in range(2)]
        assert lessons[0] == lessons[1], "its lessons depend on chance that is not `rng`"
        if any(prompter.target(example, query) is not None for query in x.queries):
            reading = prompter.read(x.item, x.queries, x.answers, seeded(0))
            read = predictions_from([example], [reading], threshold=0.5, at_least_one=False)
            assert Outcomes.of([example], read).correct[0], f"its target for {example.labels} reads as {read[0].labels}"


def check_model(
    name: str, task: str, *, prompter: str | None = None, options: Settings = None, registry: Registry | None = None
) -> None:
    """It answers every query, the same when built again and in another order, and is fitted first if it must be."""
    results = []
    for order in (1, -1):
        plan = _plan(task, registry, prompter=prompter, model=name, options={"model": options or {}})
        model, examples = plan.model.value, take_groups(plan.data.read(plan.split), EXAMPLES)
        with TemporaryDirectory() as scratch:
            if plan.fits:
                Fitter(plan, choose_data(plan), Path(scratch)).fit(model)
            results.append(
                predict(examples[::order], plan.prompter.value, Asker(model, None), seed=0, title=name)[::order]
            )
    for example, first, second in zip(examples, *results, strict=True):
        scores, again = first.scores or {}, second.scores or {}
        assert all(0 <= score <= 1 for score in scores.values()), f"a score for {example.id} is outside 0 to 1"
        same = scores.keys() == again.keys() and all(abs(scores[key] - again[key]) < 1e-4 for key in scores)
        assert same and first.labels == second.labels, f"its answer for {example.id} depends on order or on chance"


def check_metric(name: str, task: str, *, options: Settings = None, registry: Registry | None = None) -> None:
    """It gives the numbers that it declares, whatever the order, ranks gold first, and resamples as it measures."""
    registry = registry or Registry()
    plan = _plan(task, registry, options={"task": registry.resolve("task", task)[0].component.check_options})
    metric, examples, rng = plan.context.metric(name, options), plan.data.read(plan.split), seeded(0)
    metric.check(examples)

    def saying(x: Example, labels: tuple[str, ...]) -> Prediction:
        return Prediction(id=x.id, labels=labels, scores={label: float(label in labels) for label in x.space.names})

    gold = Outcomes.of(examples, [saying(x, x.labels[:1] if x.space.kind == "text" else x.labels) for x in examples])
    noisy = replace(gold, predictions=[saying(x, rng.choice(examples).labels) for x in examples])
    values, best = metric.measure(noisy), metric.measure(gold)
    assert set(values) == set(metric.directions), "its numbers are not those of `directions`"
    shuffled = metric.measure(noisy.take(rng.sample(range(len(examples)), len(examples))))
    groups = np.unique([x.group for x in examples], return_inverse=True)[1]
    whole = metric.resampler(noisy, groups)(np.ones((1, groups.max() + 1)))
    for key, value in values.items():
        if math.isfinite(value):
            assert math.isclose(value, shuffled[key], abs_tol=1e-9), f"{key} depends on the order of examples"
            assert math.isclose(value, whole[key][0], abs_tol=1e-9), f"{key} differs on a resample of the whole"
            gain = (best[key] - value) * (1 if metric.directions[key] == "higher" else -1)
            assert not gain < -1e-9, f"{key} ranks random answers above the gold ones"


def check_slicer(name: str, run: Run, *, options: Settings = None, registry: Registry | None = None) -> None:
    """Its slices of this run are named apart, lie within the run, come the same twice, and can be scored."""
    context, settings = Context(registry=registry or Registry()), {"slicer": options or {}}
    parts, again = (list(build_slicer(run, name, settings, context).slices(run)) for _ in range(2))
    assert parts and parts == again, "it gives no slices, or other slices the second time"
    assert len({(part.name, part.column) for part in parts}) == len(parts), "two slices have one name"
    for part in parts:
        assert set(part.rows or ()) <= set(range(len(run.examples))), f"{part.name} has rows outside the run"
        assert set(part.labels or ()) <= set(run.outcomes.labels), f"{part.name} has unknown labels"
    assert slices(run, name, options=settings, registry=context.registry).scores, "none of its slices has an example"
