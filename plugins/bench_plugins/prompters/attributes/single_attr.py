"""`single-attr`: one yes-or-no query for each attribute."""

from collections.abc import Iterator, Sequence
from random import Random

from bench_harness import (
    BLANK,
    Answer,
    Choice,
    Choose,
    Context,
    Example,
    Item,
    Label,
    Lesson,
    Prompt,
    Prompter,
    Query,
    Reading,
    Shot,
    Shots,
    no_shots,
)
from bench_plugins.fields import fields_of
from bench_plugins.prompters.common import YES_NO, answered, require_attributes, shares
from bench_plugins.prompters.options import WordingOptions

CLOZE = "{context} The {attribute} of the {entity} is {blank}. "
QUESTION = "{context} Is the {attribute} of the {entity} different?"
CLOZE_OPTIONS = tuple(Choice(name=word, spellings=(f" {word}",)) for word in ("different", "unchanged"))


class SingleAttr(Prompter):
    kinds = frozenset({Choose})

    def __init__(self, options: WordingOptions, context: Context) -> None:
        require_attributes(context)
        key, usual = ("single-attr.masked", CLOZE) if "masked" in context.traits else ("single-attr", QUESTION)
        self._wording = options.wording or context.card.wording.get(key, usual)
        self.wording_keys = () if options.wording else (key,)
        self._options = CLOZE_OPTIONS if "{blank}" in self._wording else YES_NO

    def _prompt(self, item: Item, label: Label, shots: tuple[Shot, ...] = ()) -> Prompt:
        values = {**fields_of(item), "attribute": label.noun, "description": label.description, "blank": BLANK}
        return Prompt.fill(self._wording, values, shots=shots)

    def _shot(self, example: Example, asked: Label, position: int, rng: Random) -> Shot:
        label = asked
        if asked.name not in example.space.names:
            # The shot says nothing of an unseen attribute, so it shows one of its own, changed and unchanged in turn.
            fitting = [x for x in example.space.labels if (x.name in example.labels) == (position % 2 == 0)]
            label = rng.choice(fitting or example.space.labels)
        return self._prompt(example.item, label).answered(self._options[label.name not in example.labels].spellings[0])

    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        queries = []
        for label in item.space.labels:
            solved = tuple(self._shot(x, label, i, rng) for i, x in enumerate(shots(balance_on=label.name)))
            queries.append(Choose(prompt=self._prompt(item, label, solved), options=self._options, about=(label.name,)))
        return queries

    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        scores = {query.about[0]: shares(answer.logprobs)[0] for query, answer in zip(queries, answers, strict=True)}
        return Reading(scores=scores, valid=answered(answers))

    def target(self, example: Example, query: Query) -> str:
        return self._options[query.about[0] not in example.labels].name

    def training_queries(self, example: Example, rng: Random) -> Iterator[Lesson]:
        for query in self.queries(example.item, no_shots, rng):
            yield Lesson(query=query, target=self.target(example, query), negative=query.about[0] not in example.labels)
