"""One run, from plan to stored result."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench_harness._api.data import digest_examples, take_groups
from bench_harness._api.options import flatten
from bench_harness._engine.asking import Asker
from bench_harness._engine.decision import best_threshold, predictions_from
from bench_harness._engine.finish import Scorer
from bench_harness._engine.fitting import Fitter, choose_data
from bench_harness._engine.plan import Plan, make_plan
from bench_harness._engine.predicting import Transcript, predict
from bench_harness._engine.request import make_request
from bench_harness._plugins.registry import Registry
from bench_harness._store.cache import open_cache
from bench_harness._store.runs import Run
from bench_harness._util.errors import UserError, log
from bench_harness._util.hashing import digest


def run(
    task: str | Path,
    *,
    prompter: str | None = None,
    model: str | Path | None = None,
    split: str | None = None,
    limit: int | None = None,
    shots: int | None = None,
    train: bool | None = None,
    seed: int | None = None,
    name: str | None = None,
    metrics: Sequence[str] | None = None,
    options: Mapping[str, Any] | None = None,
    config: str | Path | None = None,
    sample: bool | None = None,
    cache: bool | None = None,
    registry: Registry | None = None,
) -> Run:
    """Evaluate a model on a task, as `bench run` does. A choice left as `None` is `config`'s, or the default."""
    request = make_request(
        config,
        task=task,
        prompter=prompter,
        model=model,
        split=split,
        limit=limit,
        shots=shots,
        train=train,
        seed=seed,
        name=name,
        metrics=metrics,
        options=options,
        sample=sample,
        cache=cache,
    )
    return execute(make_plan(request, registry or Registry()))


def core_options(plan: Plan) -> dict[str, Any]:
    """The options of the core's own sections that bear on this run."""
    sections = {"decision": plan.decision, "shots": plan.request.shots and plan.shots, "fit": plan.fitting}
    return {f"{name}.{key}": value for name, options in sections.items() if options for key, value in options}


def system_fingerprint(plan: Plan) -> str:
    """A hash of all that is run, but for the examples being scored and the seed."""
    assert plan.model is not None
    parts = [
        [built.name, built.entry.plugin.version, built.options.affecting("training", "answers")]
        for built in (plan.prompter, plan.model)
    ]
    task = [plan.data.card.wording, dict(plan.data.built.options)]
    # A user's training data can change while the data being scored does not.
    sources = [plan.data.card.fit] if plan.fits else []
    sources += [str(plan.shots.source)] if plan.request.shots else []
    learnt = [digest_examples(plan.data.read(source)) for source in sources if plan.data.has(source)]
    return digest(
        parts, task, learnt, plan.model.value.fingerprint(), core_options(plan), plan.request.shots, plan.fits
    )


def execute(plan: Plan) -> Run:
    assert plan.model is not None
    request, model, prompter, decision = plan.request, plan.model.value, plan.prompter.value, plan.decision
    leader, started = model.processes.rank == 0, time.monotonic()
    if plan.set_by_card and leader:
        log.info(
            "set for this task and model: %s", ", ".join(f"{key}={value}" for key, value in plan.set_by_card.items())
        )
    examples = take_groups(plan.data.read(plan.split), request.limit)
    scorer = Scorer(plan.data, examples, request.metrics, plan.options)
    cuts_scores = plan.data.card.kind in ("binary", "many-of")
    tunes_threshold = decision.threshold == "tune" and cuts_scores
    data = choose_data(plan, tunes=tunes_threshold or (plan.fits and "validates" in model.traits))
    picker, transcript = plan.shot_picker(), Transcript()
    threshold = 0.5 if decision.threshold == "tune" else decision.threshold

    with TemporaryDirectory() as scratch:
        training = Fitter(plan, data, Path(scratch)).fit(model)[1] if plan.fits else {}
        fitted = time.monotonic()
        with open_cache(model, weights=training.get("weights", ""), enabled=request.cache) as cache:
            if tunes_threshold:
                tuning = predict(
                    data.tune, prompter, Asker(model, cache), seed=request.seed, picker=picker, title="tuning"
                )
                _require_scores(plan, "decision.threshold=tune", tuning[0].scores)
                threshold = best_threshold(data.tune, tuning, at_least_one=decision.at_least_one)
            asker = Asker(model, cache)
            readings = predict(
                examples, prompter, asker, seed=request.seed, picker=picker, title="answering", keep=transcript.add
            )
    if decision.at_least_one:
        _require_scores(plan, "decision.at_least_one", readings[0].scores)
    if transcript.counts["truncated"] and leader:
        log.warning(
            "%d prompts were too long for the model, and lost shots or context.", transcript.counts["truncated"]
        )
    result = scorer.finish(
        predictions_from(examples, readings, threshold=threshold, at_least_one=decision.at_least_one),
        transcript,
        {"prompter": plan.prompter, "model": plan.model},
        save=leader,
        name=request.name,
        split=plan.split,
        prompter=plan.prompter.name,
        model=plan.model.name,
        shots=request.shots,
        seed=request.seed,
        trained=plan.fits,
        limit=request.limit if len(examples) < len(plan.data.read(plan.split)) else None,
        threshold=threshold if cuts_scores and readings[0].scores is not None else None,
        counts=asker.counts,
        options=core_options(plan),
        set_by_card=plan.set_by_card,
        set_by_user=flatten(request.options),
        system_fingerprint=system_fingerprint(plan),
        model_facts={**model.describe(), "processes": model.processes.size},
        training={**training, "tuned_on": data.tuned_on} if data.tuned_on else training,
        timings={"prepare": round(fitted - started, 3), "answer": round(time.monotonic() - fitted, 3)},
    )
    return model.processes.broadcast(result)


def _require_scores(plan: Plan, option: str, scores: object) -> None:
    if scores is None:
        raise UserError(f"{option} needs scores, and {plan.prompter.name} gives labels only with these options.")
