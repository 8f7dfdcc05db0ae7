"""Reading a query about a pair of mentions, and answering it."""

from collections.abc import Sequence

from bench_harness import Answer, Classify, Document, Mention, Query, UserError

Pair = tuple[Mention, Mention]


def pair_of(query: Query) -> Pair:
    """The query's mentions, in their document's order."""
    assert isinstance(query, Classify)
    inputs = query.item.inputs
    if "a" not in inputs or "b" not in inputs:
        raise UserError(f"this model needs a task with the inputs a, b, or documents; this has {', '.join(inputs)}.")
    a = inputs["a"]
    b = inputs["b"]
    if not (isinstance(a, Mention) and isinstance(b, Mention)):
        raise UserError("this model needs `a` and `b` to be mentions in a document, as in CoNLL or cluster files.")
    return (a, b) if a.index < b.index else (b, a)


def pairs_by_document(queries: Sequence[Query]) -> dict[Document, dict[int, Pair]]:
    """For each document, its pairs by the positions of their queries."""
    documents: dict[Document, dict[int, Pair]] = {}
    for position, query in enumerate(queries):
        a, b = pair_of(query)
        documents.setdefault(a.document, {})[position] = (a, b)
    return documents


def scored(query: Query, score: float) -> Answer:
    """The answer that gives a pair this score."""
    assert isinstance(query, Classify)
    return Answer(scores={query.item.space.names[0]: float(score)})
