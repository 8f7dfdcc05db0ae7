"""Predictions made elsewhere, as a run like any other."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from bench_harness._api.data import Example, Prediction, take_groups
from bench_harness._api.label_reader import LabelReader
from bench_harness._api.options import section
from bench_harness._api.task import Imported
from bench_harness._engine.decision import DecisionOptions, decide
from bench_harness._engine.finish import Finisher, Provenance
from bench_harness._engine.measuring import build_metrics
from bench_harness._engine.request import checked_options
from bench_harness._engine.task_data import TaskData
from bench_harness._plugins.registry import Registry
from bench_harness._store.runs import Run
from bench_harness._util.errors import UserError, log, some, unknown
from bench_harness._util.hashing import digest
from bench_harness._util.tables import Row, Table, read_table

LABEL_COLUMNS = ("labels", "label", "prediction", "predicted")
PROBLEMS_KEPT = 10_000


def score(
    task: str | Path,
    file: str | Path,
    *,
    reader: str | None = None,
    split: str | None = None,
    limit: int | None = None,
    name: str = "",
    metrics: Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
    sample: bool = False,
    registry: Registry | None = None,
) -> Run:
    """Score a file of predictions, as `bench score` does. An example without one counts as answered with nothing."""
    given, path = checked_options(options or {}, ("task", "metric", "decision")), Path(file)
    data = TaskData(str(task), given, sample=sample, registry=registry or Registry())
    split, readers = split or data.card.default_split, data.built.value.readers()
    if reader is not None and reader not in readers:
        raise unknown("reader", reader, readers, where=data.card.name)
    decision = DecisionOptions.parse(section(given, "decision"), section="decision")
    if decision.threshold == "tune":
        raise UserError(
            "a threshold cannot be tuned on the predictions being scored. Give decision.threshold a number."
        )
    examples = take_groups(data.read(split), limit)
    measures = build_metrics([*data.card.metric_names, *metrics], given, data.context)
    finisher = Finisher(data, split, examples, measures)
    imported = readers[reader](path, examples) if reader else _read(path, examples, decision, list(readers))
    predictions, problems = _matched(imported, examples)
    if len(problems.get("missing ids", ())) == len(examples):
        raise UserError(f"{path} has no id of the {split} split of {data.card.name}, such as '{examples[0].id}'.")
    for cause, names in problems.items():
        log.warning("%s (%s): %s", cause, f"{len(names):,}", some(names, 3))
    provenance = Provenance(
        name=name,
        model=path.name,
        counts={cause: len(names) for cause, names in problems.items()},
        problems={cause: list(names[:PROBLEMS_KEPT]) for cause, names in problems.items()},
        options={"reader": reader, **{f"decision.{key}": value for key, value in decision}},
        set_by_user=given,
        system_fingerprint=digest(path.name, [(p.labels, p.scores) for p in predictions]),
    )
    return finisher.finish(predictions, provenance)


def _matched(imported: Imported, examples: Sequence[Example]) -> tuple[list[Prediction], dict[str, Sequence[str]]]:
    known = {example.id for example in examples}
    found: dict[str, Prediction] = {}
    repeated = [p.id for p in imported.predictions if found.setdefault(p.id, p) is not p]
    problems = {
        "missing ids": [example.id for example in examples if example.id not in found],
        "repeated ids, of which the first counts": repeated,
        "unknown ids": [key for key in found if key not in known],
        **imported.problems,
    }
    has_scores = all(p.scores is not None for key, p in found.items() if key in known)
    predictions = [
        found.get(x.id) or Prediction(id=x.id, labels=(), scores=dict.fromkeys(x.space.names, 0.0), valid=0)
        for x in examples
    ]
    if not has_scores:
        problems["ids without scores, so no score counts"] = (
            [key for key, p in found.items() if p.scores is None] if any(p.scores for p in found.values()) else []
        )
        predictions = [replace(prediction, scores=None) for prediction in predictions]
    return predictions, {cause: names for cause, names in problems.items() if names}


def _read(path: Path, examples: Sequence[Example], decision: DecisionOptions, readers: Sequence[str]) -> Imported:
    table = read_table(path, expect=("id", *LABEL_COLUMNS, "score", "scores"))
    space, spaces = examples[0].space, {example.id: example.space for example in examples}
    label_column, all_scores = next(filter(None, map(table.find, LABEL_COLUMNS)), None), table.find("scores")
    score_columns = {name: column for name in space.names if (column := table.find(f"score {name}"))}
    if space.kind == "binary" and (column := table.find("score")):
        score_columns = {space.names[0]: column}
    if not (label_column or score_columns or all_scores):
        other = f" For another format, use --reader {' or '.join(readers)}." if readers else ""
        raise UserError(f"{path} has no column named labels, or scores. It has: {some(table.columns, 10)}.{other}")
    id_column, reader_for, predictions = table.column("id"), cache(LabelReader), []
    for row in table.rows:
        key, where = str(row.values.get(id_column)), table.where(row)
        if key not in spaces:
            predictions.append(Prediction(id=key, labels=()))
            continue
        reader, scores = reader_for(spaces[key]), None
        cells = row.values.get(all_scores or "") or {name: row.values.get(c) for name, c in score_columns.items()}
        if not isinstance(cells, dict):
            raise UserError(f"{where}: `scores` must map labels to numbers. In CSV, use a column score_LABEL for each.")
        if any(cell not in (None, "") for cell in cells.values()):
            scores = dict.fromkeys(spaces[key].names, 0.0)
            scores |= {name: _number(x, where) for label, x in cells.items() for name in reader.read(label, where)}
        if scores is not None and (decision.model_fields_set or label_column not in row.values):
            threshold = float(decision.threshold)
            labels = decide(scores, spaces[key], threshold=threshold, at_least_one=decision.at_least_one)
        else:
            labels = reader.read(row.values.get(label_column or ""), where)
        predictions.append(Prediction(id=key, labels=labels, scores=scores, **_kept(table, row)))
    return Imported(predictions=predictions, problems={})


def _kept(table: Table, row: Row) -> dict[str, Any]:
    """What a run's own `predictions.jsonl` has besides, so that scoring it again gives the same numbers."""
    if table.unit != "line" or not isinstance(row.values.get("labels"), list):
        return {}
    valid = _number(row.values.get("valid", 1), table.where(row))
    return {"valid": valid, "off_list": tuple(LabelReader.parts(row.values.get("off_list")))}


def _number(cell: Any, where: str) -> float:
    try:
        if math.isfinite(number := float(cell)):
            return number
    except (ValueError, TypeError):
        pass
    raise UserError(f"{where}: the score '{some([str(cell)])}' is not a number. Write it as 0.75, with a point.")
