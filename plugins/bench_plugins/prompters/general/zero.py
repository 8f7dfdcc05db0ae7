"""`zero`: the text goes to a classifier, and no label is named."""

from collections.abc import Sequence
from random import Random

from bench_harness import Answer, Classify, Context, Example, Item, Prompt, Prompter, Query, Reading, Shots, UserError
from bench_plugins.fields import fields_of
from bench_plugins.prompters.options import WordingOptions


class Zero(Prompter):
    kinds = frozenset({Classify})
    wording_keys = ("zero",)

    def __init__(self, options: WordingOptions, context: Context) -> None:
        if context.card.kind == "structured":
            raise UserError(f"zero needs labels or free text, and the labels of {context.card.name} are structured.")
        inputs = context.card.inputs
        if set(inputs) == {"context", "entity"}:
            usual = "{context} What happens next to the {entity}?"
        elif set(inputs) == {"text", "a", "b"}:
            usual = "{text} Does '{b}' refer to '{a}'?"
        else:
            usual = "\n".join(f"{{{name}}}" for name in inputs)
        self._wording = options.wording or context.card.wording.get("zero", usual)

    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        solved = (
            Prompt.fill(self._wording, fields_of(x.item)).answered(f" {', '.join(x.labels) or 'none'}") for x in shots()
        )
        prompt = Prompt.fill(self._wording, fields_of(item), shots=tuple(solved))
        return [Classify(prompt=prompt, item=item, seed=rng.getrandbits(32))]

    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        return Reading(scores=answers[0].scores)

    def target(self, example: Example, query: Query) -> tuple[str, ...]:
        return example.labels
