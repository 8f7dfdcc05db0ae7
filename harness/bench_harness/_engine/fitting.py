"""Fitting a model, or finding the checkpoint of an earlier fit."""

import json
import shutil
import time
import uuid
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from bench_harness._api.data import Example, digest_examples, take_groups
from bench_harness._api.metric import Outcomes
from bench_harness._api.model import Model, Training
from bench_harness._api.prompter import Prompter
from bench_harness._api.queries import Classify, Lesson
from bench_harness._engine.asking import Asker
from bench_harness._engine.decision import best_threshold, predictions_from
from bench_harness._engine.plan import Plan
from bench_harness._engine.predicting import predict
from bench_harness._store.runs import documents_of
from bench_harness._util.errors import UserError, log
from bench_harness._util.folders import cache_dir
from bench_harness._util.hashing import digest, seeded

MARKER = "checkpoint.json"
"""Written last: a checkpoint folder without it is a training that has not finished."""


@dataclass(frozen=True, kw_only=True)
class FitData:
    fit: Sequence[Example]
    tune: Sequence[Example]
    tuned_on: str


def choose_data(plan: Plan, *, tunes: bool) -> FitData:
    """The data to fit and to tune on. The tuning data never shares a group with the split being scored."""
    data, card = plan.data, plan.data.card
    scored = {example.group for example in data.read(plan.split)}
    fit = data.read(card.fit) if plan.fits else ()
    tune: Sequence[Example] = ()
    tuned_on = ""
    if tunes:
        if plan.fitting.tune_on == "card" and data.has(card.tune):
            tune, tuned_on = [x for x in data.read(card.tune) if x.group not in scored], card.tune
        if not tune or len(tune) < len(data.read(card.tune)) / 2:
            if not data.has(card.fit):
                raise UserError(f"{card.name} has no data to tune on but the split being scored.")
            fit, tune = _hold_out(data.read(card.fit), scored, plan)
            tuned_on = f"held out from {card.fit}"
    if plan.fits and (shared := scored & {example.group for example in fit}):
        log.warning("%d of the groups being scored are also fitted on, which flatters the score.", len(shared))
    options = plan.fitting
    return FitData(fit=take_groups(fit, options.limit), tune=take_groups(tune, options.tune_limit), tuned_on=tuned_on)


def _hold_out(examples: Sequence[Example], scored: set[str], plan: Plan) -> tuple[list[Example], list[Example]]:
    units = [example.tags.get(plan.data.card.hold_out_by, example.group) for example in examples]
    free = sorted({unit for unit, example in zip(units, examples, strict=True) if example.group not in scored})
    if len(free) < 2:
        raise UserError(f"{plan.data.card.name} has too few training groups to hold some out for tuning.")
    count = min(len(free) - 1, max(1, round(plan.fitting.hold_out * len(free))))
    held = set(seeded(plan.request.seed, "hold-out").sample(free, count))
    pairs = list(zip(units, examples, strict=True))
    return [x for unit, x in pairs if unit not in held], [x for unit, x in pairs if unit in held]


class Fitter:
    def __init__(self, plan: Plan, data: FitData, scratch: Path) -> None:
        self._plan, self._data, self._scratch, self._seed = plan, data, scratch, plan.request.seed
        # Options that apply only at evaluation go back to their defaults, so that they cannot sway the choice of epoch.
        self._prompter_options = plan.prompter.options.affecting("training")
        self._prompter: Prompter = plan.context.build("prompter", plan.prompter.name, self._prompter_options).value

    def fit(self, model: Model) -> tuple[Path, dict[str, Any]]:
        """Leave the model fitted. Returns its checkpoint's folder, and the facts of its training."""
        self._check_labels(model)
        leader = model.processes.rank == 0
        reusable = model.fingerprint() is not None
        folder = (cache_dir() / "checkpoints" if reusable else self._scratch) / self._key(model)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")) if leader else nullcontext():
            reused = model.processes.broadcast((folder / MARKER).exists())
            if not reused:
                self._train(model, folder)
        try:
            facts = json.loads((folder / MARKER).read_bytes())
        except ValueError as error:
            raise UserError(f"the checkpoint in {folder} is damaged. Delete that folder to train again.") from error
        if reusable and leader:
            log.info("%s %s", "reusing the checkpoint" if reused else "saved the checkpoint", folder)
        model.restore(folder)
        return folder, {**facts, "checkpoint": folder.name, "reused": reused}

    def _train(self, model: Model, folder: Path) -> None:
        started = time.monotonic()
        training = Training(
            lessons=self._lessons,
            folder=folder,
            seed=self._seed,
            validate=self._validate,
            fit_member=lambda member: self.fit(member)[0],
        )
        facts = {"format": 1, "weights": uuid.uuid4().hex, "examples": len(self._data.fit), **model.fit(training)}
        if model.processes.rank == 0:
            facts.setdefault("seconds", round(time.monotonic() - started, 1))
            (folder / f".{MARKER}").write_text(json.dumps(facts), encoding="utf-8")
            shutil.move(folder / f".{MARKER}", folder / MARKER)
        model.processes.broadcast(None)  # The others wait here until the checkpoint is whole.

    def _key(self, model: Model) -> str:
        """All that can change the weights. The task's name cannot, so `openpi-ood` finds the checkpoint of `openpi`."""
        plan, identity = self._plan, model.identity
        card, validates = plan.data.card, "validates" in model.traits
        return digest(
            [identity.component, identity.version, identity.options.affecting("training"), model.fingerprint()],
            [plan.prompter.name, plan.prompter.entry.plugin.version, self._prompter_options, card.wording],
            [digest_examples(self._data.fit), self._data.fit[0].space, documents_of(self._data.fit)],
            [digest_examples(self._data.tune), card.column_names[-1]] if validates else None,
            self._seed,
        )

    def _check_labels(self, model: Model) -> None:
        card, fitted = self._plan.data.card, self._data.fit[0].space
        unseen = "closed-labels" in model.traits and not set(card.space.names) <= set(fitted.names)
        if Classify in self._prompter.kinds and (unseen or ("fixed-labels" in model.traits and not fitted.fixed)):
            other = "single-attr" if card.kind == "many-of" else "template"
            raise UserError(
                f"this model can only give the labels that it is fitted on, and {card.name} asks for others. "
                f"Try --prompter {other} with a language model."
            )

    def _lessons(self, epoch: int) -> list[Lesson]:
        lessons = [
            lesson
            for example in self._data.fit
            for lesson in self._prompter.training_queries(example, seeded(self._seed, "train", epoch, example.id))
        ]
        if not lessons:
            raise UserError(f"the prompter {self._plan.prompter.name} gives no targets to train on.")
        return lessons

    def _validate(self, model: Model) -> float:
        """The headline on the tuning data, at its best threshold, so that no `decision` option sways it."""
        tune, card = self._data.tune, self._plan.data.card
        if not tune:
            raise RuntimeError("a model that calls validate must have the trait 'validates'")
        readings = predict(tune, self._prompter, Asker(model, None), seed=self._seed, title="validating")
        threshold = best_threshold(tune, readings, at_least_one=False)
        outcomes = Outcomes.of(tune, predictions_from(tune, readings, threshold=threshold, at_least_one=False))
        metrics = [self._plan.context.metric(name) for name in card.metric_names]
        headline = card.column_names[-1]
        metric = next((metric for metric in metrics if headline in metric.directions), metrics[0])
        name = headline if headline in metric.directions else next(iter(metric.directions))
        value = metric.measure(outcomes)[name]
        return value if metric.directions[name] == "higher" else -value
