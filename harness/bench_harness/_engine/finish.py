"""From predictions to a stored run: the part that `run` and `score` share."""

import platform
import secrets
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from bench_harness._api.data import Example, Prediction, digest_examples
from bench_harness._api.metric import Metric, Outcomes
from bench_harness._api.options import shareable
from bench_harness._engine.plan import TaskData, build_metrics
from bench_harness._engine.predicting import Transcript
from bench_harness._plugins.context import Built
from bench_harness._stats.bootstrap import MIN_GROUPS, measure
from bench_harness._store.records import RunRecord, document_line, example_line, prediction_line
from bench_harness._store.runs import Run, documents_of, save_run
from bench_harness._util.errors import UserError, log
from bench_harness._util.folders import runs_dir

_PACKAGES = {"numpy": "numpy", "sklearn": "scikit-learn"} | {
    n: n for n in ("torch", "transformers", "accelerate", "peft")
}


class Scorer:
    """Built before any answer is sought, so that a metric that cannot apply is refused early."""

    def __init__(
        self, data: TaskData, examples: Sequence[Example], extra_metrics: Sequence[str], options: Mapping[str, Any]
    ) -> None:
        self._data, self._examples, self._extra = data, examples, extra_metrics
        self._metrics = build_metrics([*data.card.metric_names, *extra_metrics], options, data.context)
        for built in self._metrics.values():
            built.value.check(examples)

    def finish(
        self,
        predictions: Sequence[Prediction],
        transcript: Transcript,
        components: Mapping[str, Built[Any]],
        *,
        save: bool = True,
        **facts: Any,
    ) -> Run:
        """Measure and save. `facts` are the fields of `RunRecord` that only the caller knows."""
        examples, card = self._examples, self._data.card
        outcomes = Outcomes.of(examples, predictions)
        for name in self._extra:
            if self._metrics[name].value.needs_scores and not outcomes.has_scores:
                raise UserError(f"the metric {name} needs scores, and these predictions have labels only.")
        metrics = [built.value for built in self._metrics.values()]
        measured = measure(outcomes, metrics)
        groups = len({example.group for example in examples})
        if groups < MIN_GROUPS and save:
            log.warning("only %d groups were scored. Under %d there is no interval.", groups, MIN_GROUPS)
        parts = {"task": self._data.built, **components, **{f"metric.{n}": built for n, built in self._metrics.items()}}
        options = {f"{name}.{key}": value for name, built in parts.items() for key, value in built.options}
        facts["options"] = {**options, **facts.get("options", {})}
        invalid = sum(prediction.valid < 0.5 for prediction in predictions)
        off_list = sum(len(prediction.off_list) for prediction in predictions)
        facts["counts"] = {**transcript.counts, "invalid": invalid, "off_list": off_list, **facts.get("counts", {})}
        changed = shareable(self._data.built.options.model_dump(exclude_defaults=True))
        record = RunRecord(
            id=secrets.token_hex(4),
            created=datetime.now(UTC).isoformat(),
            task=card.name,
            sample=self._data.context.sample,
            examples=len(examples),
            groups=groups,
            metrics=measured.estimates,
            per_label=_per_label(outcomes, metrics),
            task_changes=tuple(f"task.{key}={str(value).lower()}" for key, value in changed.items()),
            metric_names=tuple(self._metrics),
            data_fingerprint=digest_examples(examples),
            versions=_versions(list(parts.values())),
            card=card.model_copy(update={"sources": {}, "options": {}}),
            **shareable(facts),
        )
        if not save:
            return Run(record=record, path=runs_dir() / record.id)
        files: dict[str, Any] = {
            "examples": (example_line(example, tags=True) for example in examples),
            "predictions": map(prediction_line, predictions),
            "answers": transcript.lines,
            "resamples": ({"metric": name, "values": values} for name, values in measured.resamples.items()),
        }
        if transcript.shots:
            files["shots"] = ({"id": number, "text": text} for text, number in transcript.shots.items())
        if documents := documents_of(examples):
            files["documents"] = map(document_line, documents)
        return save_run(record, files)


def _per_label(outcomes: Outcomes, metrics: Sequence[Metric]) -> dict[str, dict[str, float]]:
    scores = {}
    for name in outcomes.labels if len(outcomes.labels) > 1 else ():
        one = outcomes.only([name])
        estimates = measure(one, [metric for metric in metrics if metric.by_label][:1], resamples=0).estimates
        scores[name] = {"support": int(one.gold.sum()), **{key: estimate.value for key, estimate in estimates.items()}}
    return scores


def _versions(components: Sequence[Built[Any]]) -> dict[str, str]:
    versions = {"python": platform.python_version(), "bench-harness": version("bench-harness")}
    versions |= {built.entry.plugin.distribution: built.entry.plugin.version for built in components}
    for module, package in _PACKAGES.items():
        if module in sys.modules:
            with suppress(PackageNotFoundError):
                versions[package] = version(package)
    return versions
