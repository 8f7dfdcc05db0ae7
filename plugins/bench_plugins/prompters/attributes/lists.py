"""`all-attr` and `k-attr`: the prompt lists attributes, and the model writes those that changed."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from bench_harness import (
    Answer,
    Context,
    Example,
    Generate,
    Item,
    Label,
    Lesson,
    Prompt,
    Prompter,
    Query,
    Reading,
    Shot,
    Shots,
    UserError,
)
from bench_plugins.fields import fields_of
from bench_plugins.prompters.attributes import KAttrOptions, ListOptions
from bench_plugins.prompters.common import label_finder, require_attributes

# The strings of Spiliopoulou et al.'s code, which differ from their figures.
_ASK = "the following attributes: {attributes}. context: {context} What happens next to the {entity}?"
WORDING = {
    "all-attr": f"Considering {_ASK}",
    "k-attr": f"Consider {_ASK}",
    "question": "{context} Consider the following attributes: {attributes}. Which attribute changed for the {entity}?",
    "all-attr.conjunction": ", ",
    "k-attr.conjunction": " and ",
    "changed": "The {attributes} of the {entity} changed.",
    "unchanged": "None of the attributes of the {entity} changed.",
}
_WHOSE = re.compile(r"\b(?:of|for) the\b[^,.;]*?(?= changed| and |[,.;]|$)")
_FILLER = re.compile(r"[,.;:\n]|\b(?:the|and|changed?|none|nothing)\b")


class AllAttr(Prompter):
    kinds = frozenset({Generate})
    name = "all-attr"

    def __init__(self, options: ListOptions, context: Context) -> None:
        require_attributes(context)
        self._wording = WORDING | context.card.wording
        self._template = self._wording.get(options.wording or self.name, options.wording or "")
        self.wording_keys = (options.wording or self.name, f"{self.name}.conjunction", "changed", "unchanged")
        if "{attributes}" not in self._template:
            raise UserError("prompter.wording must be `question`, or a prompt that holds {attributes}.")

    def _groups(self, item: Item, rng: Random) -> list[Sequence[Label]]:
        return [item.space.labels]

    def _query(self, item: Item, labels: Sequence[Label], rng: Random, shots: tuple[Shot, ...] = ()) -> Generate:
        values = {**fields_of(item), "attributes": ", ".join(label.phrase for label in labels)}
        prompt, about = Prompt.fill(self._template, values, shots=shots), tuple(label.name for label in labels)
        return Generate(prompt=prompt, about=about, stop=("\n",), seed=rng.getrandbits(32), max_new_tokens=48)

    def _shot(self, example: Example, asked: Sequence[Label], rng: Random) -> Shot:
        if not {label.name for label in asked} <= set(example.space.names):
            asked = rng.choice(self._groups(example.item, rng))  # It says nothing of unseen attributes.
        query = self._query(example.item, asked, rng)
        return query.prompt.answered(f" {self.target(example, query)}")

    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        return [
            self._query(item, labels, rng, tuple(self._shot(example, labels, rng) for example in shots()))
            for labels in self._groups(item, rng)
        ]

    def target(self, example: Example, query: Query) -> str:
        labels, names = example.space.labels, example.space.names
        phrases = [labels[names.index(name)].phrase for name in query.about if name in example.labels]
        listed = self._wording[f"{self.name}.conjunction"].join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
        values = {**fields_of(example.item), "attributes": listed}
        return Prompt.fill(self._wording["changed" if phrases else "unchanged"], values).text

    def _votes(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer]) -> tuple[Counter[str], Reading]:
        pattern, names = label_finder(item.space)
        entity = str(item.inputs["entity"]).casefold()
        votes: Counter[str] = Counter()
        off_list, valid = [], 0
        for query, answer in zip(queries, answers, strict=True):
            # The entity goes first, since it may be named like an attribute, as "water pressure" is.
            text = (
                answer.text.casefold()
                .replace(f" for the {entity}.", ".")
                .replace(f" of the {entity} changed", " changed")
            )
            text = _WHOSE.sub(lambda match: match[0] if any(match[0] in name for name in names) else ",", text)
            named = dict.fromkeys(names[word] for word in pattern.findall(text))
            votes.update(name for name in named if name in query.about)
            off_list += [name for name in named if name not in query.about]
            if named or re.search(r"\b(none|nothing|changed)\b", text):
                off_list += filter(None, map(str.strip, _FILLER.split(pattern.sub(",", text))))
                valid += 1
        labels = tuple(name for name in item.space.names if name in votes)
        return votes, Reading(labels=labels, valid=valid / len(answers), off_list=tuple(dict.fromkeys(off_list)))

    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        return self._votes(item, queries, answers)[1]


class KAttr(AllAttr):
    name = "k-attr"

    def __init__(self, options: KAttrOptions, context: Context) -> None:
        super().__init__(options, context)
        self._options = options
        if options.grouping == "semantic" and not any("type" in label.tags for label in context.card.labels):
            raise UserError(f"prompter.grouping=semantic needs labels with a `type` tag; {context.card.name} has none.")

    def _groups(self, item: Item, rng: Random) -> list[Sequence[Label]]:
        groups, semantic = [], self._options.grouping == "semantic"
        for _ in range(self._options.repeats):
            kinds: dict[str, list[Label]] = {}
            for label in rng.sample(item.space.labels, len(item.space.labels)):
                kinds.setdefault(label.tags.get("type", "") if semantic else "", []).append(label)
            for labels in kinds.values():
                groups += _cut(labels, math.ceil(len(labels) / self._options.k))
        return groups

    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        votes, reading = self._votes(item, queries, answers)
        if self._options.repeats == 1:
            return reading
        scores = {name: votes[name] / self._options.repeats for name in item.space.names}
        return Reading(scores=scores, valid=reading.valid, off_list=reading.off_list)

    def training_queries(self, example: Example, rng: Random) -> Iterator[Lesson]:
        labels = rng.sample(example.space.labels, len(example.space.labels))
        for group in _cut(labels, rng.randint(1, min(self._options.max_groups, len(labels)))):
            query = self._query(example.item, group, rng)
            negative = set(query.about).isdisjoint(example.labels)
            yield Lesson(query=query, target=self.target(example, query), negative=negative)


def _cut(labels: Sequence[Label], groups: int) -> list[Sequence[Label]]:
    return [labels[start::groups] for start in range(groups)]
