"""Getting answers: from the cache where it has them, else from the model, shared out among its processes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from bench_harness._api.model import Model
from bench_harness._api.queries import Answer, Classify, Query
from bench_harness._store.cache import AnswerCache, keys_of, open_cache
from bench_harness._util.errors import UserError
from bench_harness._util.progress import progress

SECONDS_BETWEEN_GATHERS = 2


class Asker:
    def __init__(self, model: Model, cache: AnswerCache | None) -> None:
        self._model, self._cache = model, cache
        self.counts: Counter[str] = Counter()

    def ask(self, queries: Sequence[Query], groups: Sequence[str], advance: Callable[[int], None]) -> list[Answer]:
        keys = keys_of(queries) if self._cache else []
        answers = self._model.processes.broadcast(self._cache.get(keys) if self._cache else {})
        unfinished = {group for i, group in enumerate(groups) if i not in answers}
        missing = [
            i
            for i, query in enumerate(queries)
            if i not in answers or (isinstance(query, Classify) and groups[i] in unfinished)
        ]
        self.counts.update(queries=len(queries), cached=len(queries) - len(missing))
        advance(len(queries) - len(missing))
        if missing:
            for i, answer in self._answer(queries, groups, missing):
                answers[i] = answer
                if self._cache:
                    self._cache.put(keys[i], answer)
                advance(1)
        if len(answers) < len(queries):
            raise UserError(f"the model left {len(queries) - len(answers):,} of {len(queries):,} queries unanswered.")
        return [answers[i] for i in range(len(queries))]

    def _answer(
        self, queries: Sequence[Query], groups: Sequence[str], wanted: list[int]
    ) -> Iterator[tuple[int, Answer]]:
        processes = self._model.processes
        ranks = _share_out(Counter(groups[i] for i in wanted), processes.size)
        mine = [i for i in wanted if ranks[groups[i]] == processes.rank]
        answered = self._model.answer([queries[i] for i in mine]) if mine else iter(())
        stream = ((mine[position], answer) for position, answer in answered)
        if processes.size == 1:
            yield from stream
            return
        # The processes meet every few seconds, so that rank 0 caches everyone's answers as they arrive.
        while True:
            batch, deadline = [], time.monotonic() + SECONDS_BETWEEN_GATHERS
            for pair in stream:
                batch.append(pair)
                if time.monotonic() > deadline:
                    break
            gathered = [pair for part in processes.gather(batch) for pair in part]
            if not gathered:
                return
            yield from gathered


def _share_out(sizes: Counter[str], processes: int) -> dict[str, int]:
    """Give whole groups to ranks, so that shared prefixes stay together: the largest first, to the least loaded."""
    ranks, loads = {}, [0] * processes
    for group, size in sizes.most_common():
        ranks[group] = rank = loads.index(min(loads))
        loads[rank] += size
    return ranks


def ask_once(model: Model, name: str, queries: Sequence[Query]) -> list[Answer]:
    for kind in {type(query) for query in queries} - (model.kinds - model.needs_fit):
        raise UserError(f"the model {name} does not answer {kind.__name__} queries.")
    with open_cache(model) as cache, progress(name, total=len(queries)) as bar:
        return Asker(model, cache).ask(queries, [str(i) for i in range(len(queries))], bar.update)
