"""Baselines that never look at the text."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from bench_harness import Answer, Classify, Context, LabelSpace, Model, Options, Query, Training
from bench_plugins.models.baselines.options import RandomOptions


class _Prior(Model):
    """Knows how often each label is right. Per-row choices count by position."""

    kinds = trainable = needs_fit = frozenset({Classify})
    _rates: dict[str, float] = {}

    def __init__(self, options: Options, context: Context) -> None:
        pass

    def fit(self, training: Training) -> Mapping[str, Any]:
        lessons = training.lessons(0)
        counts: Counter[str] = Counter()
        for lesson in lessons:
            assert isinstance(lesson.query, Classify)
            space = lesson.query.item.space
            counts.update(map(str, map(space.names.index, lesson.target)) if space.kind == "choices" else lesson.target)
        rates = {name: count / len(lessons) for name, count in counts.most_common()}
        (training.folder / "rates.json").write_text(json.dumps(rates), encoding="utf-8")
        return {}

    def restore(self, folder: Path) -> None:
        self._rates = json.loads((folder / "rates.json").read_bytes())

    def _rates_in(self, space: LabelSpace) -> dict[str, float]:
        if space.kind == "text":
            return self._rates
        return {
            name: self._rates.get(str(i) if space.kind == "choices" else name, 0) for i, name in enumerate(space.names)
        }


class Majority(_Prior):
    traits = frozenset({"closed-labels"})

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        space, answer = None, Answer()
        for i, query in enumerate(queries):
            assert isinstance(query, Classify)
            if query.item.space is not space:
                space = query.item.space
                rates = self._rates_in(space)
                top = max(rates, key=rates.__getitem__)
                # For many-of labels it is the most frequent label, since the most frequent answer for each is "no".
                is_rare = space.kind == "binary" and rates[top] <= 0.5
                answer = Answer(scores={**dict.fromkeys(space.names, 0.0), top: 0.0 if is_rare else 1.0})
            yield i, answer


class Chance(_Prior):
    def __init__(self, options: RandomOptions, context: Context) -> None:
        self._prior = options.prior

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        for i, query in enumerate(queries):
            assert isinstance(query, Classify)
            space, rng = query.item.space, Random(query.seed)
            rates = self._rates_in(space)
            if not (self._prior and any(rates.values())):
                rates = dict.fromkeys(rates, 0.5)
            if space.kind in ("binary", "many-of"):
                yield i, Answer(scores={name: float(rng.random() < rate) for name, rate in rates.items()})
            else:
                drawn = rng.choices(list(rates), list(rates.values()))[0]
                yield i, Answer(scores={**dict.fromkeys(space.names, 0.0), drawn: 1.0})
