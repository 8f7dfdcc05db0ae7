"""Coreference by rule: `string-match` and `sieve`."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from bench_harness import Answer, Classify, Context, Mention, Model, Query, UserError, unknown
from bench_plugins.models.coref.options import SieveOptions, StringMatchOptions
from bench_plugins.models.coref.sieve import PASSES, resolve


def pair_of(query: Query) -> tuple[Mention, Mention]:
    """The query's mentions, in their document's order."""
    assert isinstance(query, Classify)
    a, b = query.item.inputs["a"], query.item.inputs["b"]
    if not (isinstance(a, Mention) and isinstance(b, Mention)):
        raise UserError("this model needs `a` and `b` to be mentions in a document, as in CoNLL or cluster files.")
    return (a, b) if a.index < b.index else (b, a)


def scored(query: Query, score: float) -> Answer:
    assert isinstance(query, Classify)
    return Answer(scores={query.item.space.names[0]: float(score)})


class PairRule(Model):
    kinds = frozenset({Classify})
    inputs = ("a", "b")

    @abstractmethod
    def corefer(self, a: Mention, b: Mention) -> bool: ...

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        return ((i, scored(query, self.corefer(*pair_of(query)))) for i, query in enumerate(queries))


class StringMatch(PairRule):
    def __init__(self, options: StringMatchOptions, context: Context) -> None:
        self._part = slice(None) if options.match == "string" else slice(-1, None)

    def corefer(self, a: Mention, b: Mention) -> bool:
        first, second = (m.document.tokens[m.span.first : m.span.last + 1][self._part] for m in (a, b))
        return " ".join(first).lower() == " ".join(second).lower()


class Sieve(PairRule):
    def __init__(self, options: SieveOptions, context: Context) -> None:
        self._off = options.off
        for name in set(options.off) - set(PASSES):
            raise unknown("pass", name, PASSES)

    def corefer(self, a: Mention, b: Mention) -> bool:
        return a.index in resolve(a.document, self._off).chain[b.index]
