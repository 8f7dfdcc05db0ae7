"""Runs on disk. A run is a folder that appears whole or not at all."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from bench_harness._api.data import Example, Prediction
from bench_harness._store.lines import document_from, example_from, prediction_from, with_verdict
from bench_harness._store.records import FORMAT, Estimate, RunRecord
from bench_harness._util.errors import UserError, log, some, unknown
from bench_harness._util.folders import runs_dir

if TYPE_CHECKING:
    from bench_harness._api.metric import Outcomes

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Run:
    """A stored run. Its files are read when they are first needed, and need neither the data nor the plugins."""

    record: RunRecord
    path: Path

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def metrics(self) -> Mapping[str, Estimate]:
        return self.record.metrics

    @property
    def columns(self) -> list[str]:
        """The numbers to show. The last is the headline."""
        return [name for name in self.record.card.column_names if name in self.metrics] or list(self.metrics)[:1]

    @cached_property
    def examples(self) -> Sequence[Example]:
        documents = {document.id: document for document in self._read("documents", document_from, optional=True)}
        space = self.record.card.space
        return self._read("examples", lambda line: example_from(line, space, documents), count=self.record.examples)

    @cached_property
    def predictions(self) -> Sequence[Prediction]:
        """A prediction for each of `examples`, in their order, however the file has been sorted."""
        stored = self._read("predictions", prediction_from, count=self.record.examples)
        by_id = {prediction.id: prediction for prediction in stored}
        if missing := [example.id for example in self.examples if example.id not in by_id]:
            raise UserError(f"{self.path / 'predictions.jsonl'} is damaged: it lacks {some(missing, 3)}.")
        by_id |= self._read("verdicts", lambda line: (line["id"], with_verdict(by_id[line["id"]], line)), optional=True)
        return [by_id[example.id] for example in self.examples]

    @cached_property
    def answers(self) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        """Each example's prompts and raw answers. `shots` holds the text that came before `prompt`."""
        preambles = dict(self._read("shots", lambda line: (line["id"], line["text"]), optional=True))
        answers: dict[str, list[Mapping[str, Any]]] = {}
        for line in self._read("answers", dict):
            answers.setdefault(line["example"], []).append({**line, "shots": preambles.get(line.get("shots"), "")})
        return answers

    @cached_property
    def resamples(self) -> Mapping[str, Sequence[float | None]]:
        return dict(self._read("resamples", lambda line: (line["metric"], line["values"]), optional=True))

    @cached_property
    def outcomes(self) -> "Outcomes":
        from bench_harness._api.metric import Outcomes

        record = self.record
        return Outcomes.of(self.examples, self.predictions, threshold=record.threshold, cut_group=record.cut_group)

    def as_json(self) -> dict[str, Any]:
        return {**self.record.model_dump(mode="json"), "path": str(self.path)}

    def _read(self, name: str, convert: Callable[[Any], T], *, optional: bool = False, count: int = 0) -> list[T]:
        path = self.path / f"{name}.jsonl"
        if not path.exists():
            if optional:
                return []
            raise UserError(f"the run {self.id} has no {path.name}, which this needs. Run it again to get one.")
        try:
            with path.open(encoding="utf-8") as file:
                rows = [convert(json.loads(line)) for line in file]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged: {error}") from error
        if count and len(rows) != count:
            raise UserError(f"{path} is damaged: it has {len(rows):,} lines for {count:,} examples.")
        return rows


def check_runs_folder() -> None:
    """Refuse a runs folder that cannot be written to."""
    try:
        runs_dir().mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=runs_dir(), prefix="."):
            pass
    except OSError as error:
        raise UserError(f"cannot save runs in {runs_dir()}: {error.strerror}. Set BENCH_RUNS_DIR.") from error


def save_run(record: RunRecord, files: Mapping[str, Iterable[Mapping[str, Any]]]) -> Run:
    final, partial = runs_dir() / record.id, runs_dir() / f".{record.id}.part"
    try:
        partial.mkdir(parents=True)
        encode = json.JSONEncoder(allow_nan=False).encode
        contents = {f"{name}.jsonl": map(encode, lines) for name, lines in files.items()}
        for name, texts in {**contents, "run.json": [record.model_dump_json(indent=1)]}.items():
            with (partial / name).open("w", encoding="utf-8") as file:
                file.writelines(text + "\n" for text in texts)
                file.flush()
                os.fsync(file.fileno())
        partial.rename(final)
    except OSError as error:
        raise UserError(
            f"cannot save the run in {runs_dir()}: {error.strerror}. Free some disk space or set BENCH_RUNS_DIR, "
            "and repeat the command: cached answers are kept."
        ) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return Run(record=record, path=final)


def _open(folder: Path) -> Run:
    try:
        content = json.loads((folder / "run.json").read_bytes())
        if content["format"] > FORMAT:
            raise UserError(f"the run in {folder} has format {content['format']}, which needs a newer bench.")
        return Run(record=RunRecord.model_validate(content), path=folder)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder / 'run.json'} is damaged: {str(error).splitlines()[0]}") from error


def list_runs(folder: Path | None = None) -> list[Run]:
    """The runs in a folder, by default the runs folder, oldest first. A damaged one gets a warning."""
    runs = []
    for path in (folder or runs_dir()).glob("[!.]*/run.json"):
        try:
            runs.append(_open(path.parent))
        except UserError as error:
            log.warning("skipped a run: %s", error)
    return sorted(runs, key=lambda run: run.record.created)


def load_run(run: str | Path | Run) -> Run:
    """A run by its path, its id, a unique prefix of that, or its name (the newest of that name)."""
    if isinstance(run, Run):
        return run
    path = Path(run).parent if Path(run).name == "run.json" else Path(run)
    for folder in (path, runs_dir() / path):
        if (folder / "run.json").exists():
            return _open(folder)
    runs = list_runs()
    matches = [r for r in runs if r.record.name == str(run)][-1:] or [r for r in runs if r.id.startswith(str(run))]
    if not matches:
        raise unknown("run", str(run), [r.id for r in reversed(runs)], where=f"in {runs_dir()}")
    if len(matches) > 1:
        raise UserError(f"'{run}' starts several run ids: {some(r.id for r in matches)}.")
    return matches[0]
