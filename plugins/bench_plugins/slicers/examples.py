"""Slices that any task has."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import stdev
from typing import Any, TypeVar

import numpy as np

from bench_harness import Context, Options, Prediction, Run, Slice, Slicer, SliceScore, UserError, unknown
from bench_plugins.slicers import BinOptions

K = TypeVar("K", bound=Hashable)
MOST_VALUES = 50


def rows_by(keys: Iterable[K]) -> dict[K, list[int]]:
    rows: dict[K, list[int]] = {}
    for i, key in enumerate(keys):
        rows.setdefault(key, []).append(i)
    return rows


def _binned(values: Sequence[float], bins: int, unit: str = "") -> Iterator[Slice]:
    edges = np.quantile(values, np.linspace(0, 1, bins + 1)[1:-1], method="lower")
    for _, rows in sorted(rows_by(np.searchsorted(edges, values).tolist()).items()):
        ends = dict.fromkeys(f"{pick(values[i] for i in rows):g}" for pick in (min, max))
        yield Slice(name=" to ".join(ends) + unit, rows=rows)


class Length(Slicer):
    def __init__(self, options: BinOptions, context: Context) -> None:
        self._bins = options.bins

    def slices(self, run: Run) -> Iterator[Slice]:
        return _binned([len(example.item.text.split()) for example in run.examples], self._bins, " words")


class Column(Slicer):
    """The commonest values come first. Past fifty, numbers are binned, and the rarest of other values pooled."""

    def __init__(self, options: BinOptions, context: Context) -> None:
        self._bins, self._name = options.bins, context.argument

    def slices(self, run: Run) -> Iterator[Slice]:
        known = [*run.record.card.inputs, *run.examples[0].tags]
        if self._name not in known:
            raise unknown("tag or input", self._name, known)
        values = [str(x.inputs.get(self._name, x.tags.get(self._name, ""))) for x in run.examples]
        ranked = sorted(rows_by(values).items(), key=lambda pair: (-len(pair[1]), pair[0]))
        if len(ranked) > MOST_VALUES and all(_is_number(value) for value, _ in ranked):
            yield from _binned(list(map(float, values)), self._bins)
            return
        yield from (Slice(name=value or "(empty)", rows=rows) for value, rows in ranked[:MOST_VALUES])
        if rest := ranked[MOST_VALUES:]:
            yield Slice(name=f"({len(rest):,} other values)", rows=sorted(i for _, rows in rest for i in rows))


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


class Template(Slicer):
    def __init__(self, options: Options, context: Context) -> None:
        pass

    def slices(self, run: Run) -> Iterator[Slice]:
        if not run.predictions[0].parts:
            raise UserError("this run has no scores by template. The `qa` prompter keeps them.")
        threshold = 0.5 if run.record.threshold is None else run.record.threshold
        for name in run.predictions[0].parts:
            parts = [(p.id, (p.parts or {})[name]) for p in run.predictions]
            alone = [Prediction(id=key, labels=tuple(x for x in s if s[x] >= threshold), scores=s) for key, s in parts]
            yield Slice(name=name, predictions=alone)

    def summary(self, run: Run, scores: Sequence[SliceScore]) -> Mapping[str, Any]:
        headline = run.columns[-1]
        values = [100 * score.metrics[headline].value for score in scores if headline in score.metrics]
        return {f"standard deviation of {headline}": stdev(values)} if len(values) > 1 else {}
