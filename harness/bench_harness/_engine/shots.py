"""Choosing the solved examples that go before a question."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from random import Random
from typing import TYPE_CHECKING, Any, Literal

from bench_harness._api.data import Example, Item
from bench_harness._api.options import Options, option
from bench_harness._api.prompter import Shots
from bench_harness._api.queries import Embed, Prompt
from bench_harness._plugins.context import Context
from bench_harness._util.errors import UserError
from bench_harness._util.hashing import seeded

if TYPE_CHECKING:
    from bench_harness._api.metric import Array


class ShotOptions(Options):
    method: Literal["fixed", "balanced", "random", "nearest"] | None = option(
        None,
        "fixed: the same for every example. balanced: the same, and even between labels. random: drawn for each "
        "example. nearest: by sentence embedding. By default balanced or fixed, as the prompter prefers.",
    )
    source: str | None = option(None, "Where shots come from: a split, or task/split. By default the card says.")
    embedder: str = option("sentence-transformers/all-MiniLM-L6-v2", "The model that finds nearest shots.")


class ShotPicker:
    """No shot shares the group of the example that it is shown with."""

    def __init__(
        self, pool: Sequence[Example], count: int, options: ShotOptions, *, seed: int, context: Context
    ) -> None:
        self._pool, self._count, self._options, self._seed, self._context = pool, count, options, seed, context
        self._order = seeded(seed, "shots").sample(range(len(pool)), len(pool))
        self._names = pool[0].space.names if pool[0].space.fixed else ()
        self._members: dict[tuple[str, bool], list[int]] = {}
        self._fixed: dict[Any, list[Example]] = {}
        self._groups = {example.group for example in pool}
        self._pool_vectors = self._embed([x.item for x in pool]) if options.method == "nearest" else None

    def _embed(self, items: Sequence[Item]) -> "Array":
        import numpy as np

        answers = self._context.ask(self._options.embedder, [Embed(prompt=Prompt.of(item.text)) for item in items])
        vectors = np.array([answer.vectors[0] for answer in answers])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))

    def for_items(self, items: Sequence[Item]) -> Iterator[Shots]:
        if self._pool_vectors is None:
            yield from (partial(self._pick, item, None) for item in items)
        else:
            for item, vector in zip(items, self._embed(items), strict=True):
                yield partial(self._pick, item, (-(self._pool_vectors @ vector)).argsort(kind="stable").tolist())

    def _pick(self, item: Item, nearest: list[int] | None, *, balance_on: str | None = None) -> list[Example]:
        method = self._options.method
        shared = method in ("fixed", "balanced")
        key = (balance_on, item.group if item.group in self._groups else None)
        if shared and key in self._fixed:
            return self._fixed[key]
        rng = seeded(self._seed, "shots", balance_on or "", "" if shared else item.id)
        streams = [self._candidates(label, has, nearest, rng) for label, has in self._classes(balance_on)]
        allowed = [(i for i in stream if self._pool[i].group != item.group) for stream in streams]
        chosen = list(islice(_without_repeats(chain.from_iterable(zip_longest(*allowed))), self._count))
        if len(chosen) < self._count:
            raise UserError(f"{self._count} shots were asked for, but only {len(chosen)} examples can serve as shots.")
        if nearest is None:
            rng.shuffle(chosen)
        else:
            chosen.sort(key=nearest.index, reverse=True)  # The nearest comes last, where truncation spares it.
        shots = [self._pool[i] for i in chosen]
        if shared:
            self._fixed[key] = shots
        return shots

    def _classes(self, balance_on: str | None) -> list[tuple[str, bool]]:
        """The classes that shots come from in turn, as (label, whether they have it). No label means any example."""
        kind = self._pool[0].space.kind
        if balance_on in self._names:
            return [(str(balance_on), True), (str(balance_on), False)]
        if self._options.method != "balanced" or not self._names:
            return [("", False)]
        if kind == "binary":
            return [(self._names[0], True), (self._names[0], False)]
        return [(name, True) for name in seeded(self._seed, "classes").sample(self._names, len(self._names))]

    def _candidates(self, label: str, has: bool, nearest: list[int] | None, rng: Random) -> Iterable[int]:
        if nearest is not None:
            return (i for i in nearest if (label in self._pool[i].labels) == has)
        if (label, has) not in self._members:
            self._members[label, has] = [i for i in self._order if (label in self._pool[i].labels) == has]
        members = self._members[label, has]
        if self._options.method == "random":
            return chain(rng.sample(members, min(len(members), 4 * self._count)), members)
        return members


def _without_repeats(positions: Iterable[int | None]) -> Iterator[int]:
    seen = set()
    for position in positions:
        if position is not None and position not in seen:
            seen.add(position)
            yield position
