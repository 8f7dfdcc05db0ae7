"""A stored run's predictions as a file for someone else, such as the server of a hidden test set."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bench_harness._api.data import Example, Prediction
from bench_harness._api.options import section
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._store.runs import Run, load_run
from bench_harness._util.errors import UserError, log, unknown

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"(?![+-][\d.]*\Z)[=+@-]")
"""The start of a text that a spreadsheet would run. A number such as -1 is none."""


def export(
    run: str | Path | Run,
    file: str | Path,
    *,
    columns: Sequence[str] = (),
    scores: bool = False,
    writer: str | None = None,
    force: bool = False,
    registry: Registry | None = None,
) -> Path:
    """Write a run's predictions, as `bench export` does. `score` reads the file again.

    Labels are written as the task's data writes them, and rows come in the data's order.

    Args:
        run: A run, or its id, name or path.
        file: Where to write. Its suffix says how: `.csv`, `.tsv` or `.jsonl`.
        columns: The names of the two columns. By default `id`, and `prediction` or, for structures, `structure`.
        scores: Whether to add each label's score.
        writer: One of the task's writers, for a format of its own. This needs the task and its data.
        force: Whether a file that is there may be replaced.
        registry: Where the task is looked up for `writer`. By default, the installed plugins.

    Returns:
        The file's path.

    Raises:
        UserError: If the file is there already, or its format cannot hold these predictions.
    """
    stored = load_run(run)
    path = Path(file)
    if path.exists() and not force:
        raise UserError(f"{path} is there already. Give another name, or add --force to replace it.")
    try:
        if writer is None:
            path.write_text(_content(stored, path.suffix.lower(), columns, scores), encoding="utf-8", newline="")
        elif columns or scores:
            raise UserError(f"the writer {writer} has a format of its own, so it takes no --columns and no --scores.")
        else:
            _write_with(writer, stored, path, registry or Registry())
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}.") from error
    _warn_of_gaps(stored)
    return path


def _write_with(writer: str, run: Run, path: Path, registry: Registry) -> None:
    record = run.record
    task = Context(registry=registry, sample=record.sample).task(record.task, section(record.options, "task"))
    writers = task.writers()
    if writer not in writers:
        raise unknown("writer", writer, writers, where=record.task)
    writers[writer](path, run.examples, run.predictions)


def _warn_of_gaps(run: Run) -> None:
    record = run.record
    if record.limit:
        log.warning("the run was limited to %s examples, so the file lacks the others.", f"{record.limit:,}")
    if left_out := record.counts.get("unlabelled"):
        log.warning("the run left out %s examples that have no label, so the file lacks them.", f"{left_out:,}")
    if invalid := sum(map(_says_nothing, run.predictions)):
        log.warning("%s answers could not be read, and their predictions are empty.", f"{invalid:,}")


def _says_nothing(prediction: Prediction) -> bool:
    return prediction.invalid and not prediction.labels and prediction.structure is None


def _content(run: Run, suffix: str, columns: Sequence[str], with_scores: bool) -> str:
    is_structured = run.record.card.kind == "structured"
    names = columns or ("id", "structure" if is_structured else "prediction")
    if len(names) != 2 or len(set(names)) != 2:
        raise UserError("--columns takes two names: that of the ids, and that of the predictions.")
    if with_scores and not all(prediction.scores for prediction in run.predictions):
        raise UserError(f"the run {run.id} has labels only. Leave out --scores.")
    rows = []
    for example, prediction in zip(run.examples, run.predictions, strict=True):
        row = dict(zip(names, (example.id, _answer(example, prediction, run.record.spellings)), strict=True))
        if with_scores:
            row["scores"] = prediction.scores
        rows.append(row)
    if suffix in (".jsonl", ".jsonlines", ".ndjson"):
        return "".join(json.dumps(row) + "\n" for row in rows)
    if suffix not in _SEPARATORS:
        raise UserError(f"cannot write '{suffix}' files. End the name in .csv, .tsv or .jsonl.")
    if is_structured or (with_scores and not run.record.card.space.fixed):
        raise UserError("a table cannot hold these predictions. End the name in .jsonl.")
    return _as_table(rows, _SEPARATORS[suffix])


def _answer(example: Example, prediction: Prediction, spellings: Mapping[str, Any]) -> Any:
    """A prediction as the data would hold it, or `None` if there is none."""
    space = example.space
    labels = prediction.labels
    if space.kind == "structured":
        return prediction.structure
    if _says_nothing(prediction):
        return None
    if space.kind == "binary":
        return spellings.get(labels[0], "yes") if labels else spellings.get("", "no")
    written = dict(zip(space.names, example.keys, strict=True)) if example.keys else spellings
    answers = [written.get(label, label) for label in labels]
    if space.kind == "many-of" or len(answers) > 1:
        return answers
    return answers[0] if answers else None


def _as_table(rows: Iterable[dict[str, Any]], separator: str) -> str:
    out = io.StringIO()
    table = csv.writer(out, delimiter=separator, lineterminator="\n")
    for number, row in enumerate(rows):
        scores = {f"score_{name}": score for name, score in row.pop("scores", {}).items()}
        if number == 0:
            table.writerow(map(_cell, [*row, *scores]))
        table.writerow([*map(_cell, row.values()), *scores.values()])
    return out.getvalue()


def _cell(value: Any) -> str:
    """A list as JSON, and with an apostrophe before text that a spreadsheet would run."""
    if value is None:
        return ""
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    text = str(value)
    return f"'{text}" if _FORMULA.match(text.lstrip()) else text
