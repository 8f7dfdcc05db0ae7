"""A run's wrong predictions, and a sample of them for a person to sort."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench_harness._analysis.slicing import build_slicer
from bench_harness._api.data import Example, Prediction
from bench_harness._api.label_reader import LabelReader
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._store.lines import example_line, prediction_line
from bench_harness._store.records import Estimate
from bench_harness._store.runs import Run, load_run
from bench_harness._util.errors import UserError, unknown
from bench_harness._util.hashing import seeded
from bench_harness._util.tables import read_table
from bench_harness._util.text import as_csv

KINDS = ("no prediction", "off-list", "invalid", "synonym of the gold")
KINDS_BY_HAND = ("false negative", "wrong context", "wrong entity", "no prediction")
"""Those of Spiliopoulou et al.'s Table 4. A tally takes any others too."""


@dataclass(frozen=True, kw_only=True)
class Mistake:
    example: Example
    prediction: Prediction
    kinds: tuple[str, ...]
    answers: Sequence[Mapping[str, Any]]
    """The prompts and raw answers, as in `Run.answers`."""

    def as_json(self) -> dict[str, Any]:
        rest = {"prediction": prediction_line(self.prediction), "kinds": self.kinds, "answers": self.answers}
        return {**example_line(self.example, tags=True), **rest}


def mistakes(
    run: str | Path | Run,
    *,
    label: str | None = None,
    by: str | None = None,
    slice: str | None = None,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> list[Mistake]:
    """The wrong predictions: all, those that are wrong about one label, or those in one slice of a slicer."""
    run = load_run(run)
    rows: Sequence[int] = range(len(run.examples))
    labels = [set(LabelReader(run.record.card.space).read(label, "--label"))] if label else []
    if (by is None) != (slice is None):
        raise UserError("to see the mistakes in a slice, give both --by SLICER and --slice NAME.")
    if by is not None and slice is not None:
        slicer = build_slicer(run, by, options or {}, Context(registry=registry or Registry()))
        parts = {(f"{x.name} + {x.column}" if x.column else x.name).casefold(): x for x in slicer.slices(run)}
        if (part := parts.get(slice.casefold())) is None:
            raise unknown("slice", slice, parts)
        if part.predictions is not None:
            raise UserError(f"the slices by {by} are other predictions for the same examples, so they select none.")
        rows = rows if part.rows is None else part.rows
        labels += [] if part.labels is None else [set(part.labels)]
    found = []
    for i in rows:
        x, p = run.examples[i], run.predictions[i]
        if not run.outcomes.correct[i] and all(wanted & (set(x.labels) ^ set(p.labels)) for wanted in labels):
            found.append(Mistake(example=x, prediction=p, kinds=kinds_of(x, p), answers=run.answers.get(x.id, ())))
    return found


def kinds_of(example: Example, prediction: Prediction) -> tuple[str, ...]:
    missed = [x for x in example.space.labels if x.name in example.labels and x.name not in prediction.labels]
    near = {word.casefold() for x in missed for word in (*x.synonyms, x.tags.get("twin", "")) if word}
    said = {word.casefold() for word in (*prediction.labels, *prediction.off_list)}
    empty = not prediction.labels and example.space.kind != "binary"
    tests = (empty, prediction.off_list, prediction.valid < 0.5, near & said)
    return tuple(kind for kind, applies in zip(KINDS, tests, strict=True) if applies)


def count_kinds(found: Sequence[Mistake]) -> dict[str, int]:
    counts = Counter(kind for mistake in found for kind in mistake.kinds or ("other",))
    return {kind: counts[kind] for kind in (*KINDS, "other")}


def sample_of(found: Sequence[Mistake], count: int, seed: int) -> list[Mistake]:
    return seeded(seed, "mistakes").sample(found, min(count, len(found)))


def export_mistakes(found: Sequence[Mistake], path: Path) -> None:
    """A CSV file with an empty column, `kind`. An existing file may hold someone's work, so it is left alone."""
    rows = [["id", "kind", "inputs", "gold", "predicted", "answer", "automatic kinds"]]
    for m in found:
        inputs = "\n".join(f"{name}: {value}" for name, value in m.example.inputs.items())
        texts = "\n".join(answer["text"] for answer in m.answers if answer.get("text"))
        rows.append(
            [
                m.example.id,
                "",
                inputs,
                *map(", ".join, (m.example.labels, m.prediction.labels)),
                texts,
                ", ".join(m.kinds),
            ]
        )
    if path.exists():
        raise UserError(f"{path} exists. Choose another name, or delete it.")
    path.write_text(as_csv(rows), encoding="utf-8-sig", newline="")


def tally(path: Path) -> dict[str, Any]:
    """The share of each kind among the rows that have one, with Wilson's 95% interval."""
    table = read_table(path, expect=("id", "kind"))
    column = table.column("kind")
    counts = Counter(LabelReader.key(str(row.values.get(column) or "").replace("_", " ")) for row in table.rows)
    blank, total, z = counts.pop("", 0), counts.total(), 1.96
    if not total:
        raise UserError(f"the column `kind` of {path} is empty. Fill it in with: {', '.join(KINDS_BY_HAND)}.")
    kinds = {}
    for kind, n in counts.most_common():
        centre, half = (
            (n + z * z / 2) / (total + z * z),
            z * math.sqrt(n * (total - n) / total + z * z / 4) / (total + z * z),
        )
        kinds[kind] = {
            "count": n,
            **Estimate(value=n / total, low=centre - half, high=centre + half).model_dump(exclude={"better"}),
        }
    return {"kinds": kinds, "unsorted": blank}
