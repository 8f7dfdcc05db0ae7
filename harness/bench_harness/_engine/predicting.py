"""The loop from examples through the prompter and the model to readings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from bench_harness._api.data import Example, Item, by_group
from bench_harness._api.prompter import Prompter, Reading, no_shots
from bench_harness._api.queries import Answer, Choose, Query
from bench_harness._engine.asking import Asker
from bench_harness._engine.shots import ShotPicker
from bench_harness._util.errors import UserError
from bench_harness._util.hashing import seeded
from bench_harness._util.progress import progress

QUERIES_AT_ONCE = 16_384
MAX_ROUNDS = 100


@dataclass(kw_only=True, slots=True)
class Exchange:
    item: Item
    queries: list[Query]
    answers: list[Answer] = field(default_factory=list)


@dataclass(kw_only=True)
class Transcript:
    """What a run keeps of its exchanges. Each distinct block of shots is kept once."""

    lines: list[dict[str, Any]] = field(default_factory=list)
    shots: dict[str, int] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=lambda: Counter(truncated=0))

    def add(self, exchange: Exchange) -> None:
        for query, answer in zip(exchange.queries, exchange.answers, strict=True):
            line = {"example": exchange.item.id, "prompt": query.prompt.question, **answer.as_json()}
            if query.prompt.shots:
                line["shots"] = self.shots.setdefault(query.prompt.preamble, len(self.shots))
            if query.about:
                line["about"] = query.about
            if isinstance(query, Choose):
                line["options"] = [choice.name for choice in query.options]
            self.lines.append(line)
            self.counts["truncated"] += answer.truncated
            if answer.usage:
                self.counts.update(answer.usage)


def first_queries(
    examples: Sequence[Example], prompter: Prompter, picker: ShotPicker | None, seed: int
) -> Iterator[Exchange]:
    items = [example.item for example in examples]
    for item, shots in zip(items, picker.for_items(items) if picker else repeat(no_shots), strict=False):
        yield Exchange(item=item, queries=list(prompter.queries(item, shots, seeded(seed, "ask", item.id))))


def predict(
    examples: Sequence[Example],
    prompter: Prompter,
    asker: Asker,
    *,
    seed: int,
    picker: ShotPicker | None = None,
    title: str,
    keep: Callable[[Exchange], None] = lambda exchange: None,
) -> list[Reading]:
    """A reading for each example. Work goes in chunks of whole groups, so that memory stays bounded."""
    grouped = [example for group in by_group(examples).values() for example in group]
    readings = {}
    with progress(title, total=len(examples)) as bar:
        for chunk in _chunks(first_queries(grouped, prompter, picker, seed)):
            _converse(chunk, prompter, asker, bar.update)
            for x in chunk:
                readings[x.item.id] = prompter.read(x.item, x.queries, x.answers, seeded(seed, "read", x.item.id))
                keep(x)
    return [readings[example.id] for example in examples]


def _chunks(exchanges: Iterator[Exchange]) -> Iterator[list[Exchange]]:
    chunk: list[Exchange] = []
    size = 0
    for exchange in exchanges:
        if size >= QUERIES_AT_ONCE and exchange.item.group != chunk[-1].item.group:
            yield chunk
            chunk, size = [], 0
        chunk.append(exchange)
        size += len(exchange.queries)
    yield chunk


def _converse(chunk: list[Exchange], prompter: Prompter, asker: Asker, advance: Callable[[float], None]) -> None:
    active = chunk
    for turn in range(MAX_ROUNDS):
        waiting = [(x, query) for x in active for query in x.queries[len(x.answers) :]]
        if not waiting:
            return
        step = 0 if turn else len(chunk) / len(waiting)
        queries, groups = [query for _, query in waiting], [x.item.group for x, _ in waiting]
        answers = asker.ask(queries, groups, lambda count: advance(count * step))  # noqa: B023
        for (x, _), answer in zip(waiting, answers, strict=True):
            x.answers.append(answer)
        for x in active:
            x.queries += prompter.follow_up(x.item, x.queries, x.answers)
        active = [x for x in active if len(x.queries) > len(x.answers)]
    raise UserError(f"the prompter was still asking follow-up queries after {MAX_ROUNDS} rounds.")
