"""`direct`: the item goes to a system that answers with the whole structure, such as a document's chains."""

from collections.abc import Sequence
from random import Random
from typing import Any

from typing_extensions import override

from bench_harness import (
    Annotate,
    Answer,
    Context,
    Example,
    Item,
    Options,
    Prompt,
    Prompter,
    Query,
    Reading,
    Shots,
    UserError,
)


class Direct(Prompter):
    """Asks one `Annotate` query for each item, with no prompt."""

    kinds = frozenset({Annotate})
    wording_keys = ()
    keeps_queries = False  # The answer is the prediction, which the run keeps anyway.

    def __init__(self, options: Options, context: Context) -> None:
        if context.card.kind != "structured":
            raise UserError(
                f"direct needs structured labels, and those of {context.card.name} are {context.card.kind}."
            )

    @override
    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        return [Annotate(prompt=Prompt.of(""), item=item, seed=rng.getrandbits(32))]

    @override
    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        answer = answers[0]
        if answer.failure:
            return Reading(structure=answer.data, valid=0.0, causes=(answer.failure,))
        return Reading(structure=answer.data)

    @override
    def target(self, example: Example, query: Query) -> Any:
        return example.structure
