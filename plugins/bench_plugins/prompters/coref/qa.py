"""`qa`: yes-or-no questions about a pair of mentions (Yang et al. 2022, with templates from Sanh et al. 2021)."""

import math
from collections.abc import Iterator, Sequence
from random import Random

from bench_harness import (
    Answer,
    Choice,
    Choose,
    Context,
    Example,
    Item,
    Lesson,
    Prompt,
    Prompter,
    Query,
    Reading,
    Shot,
    Shots,
    UserError,
    no_shots,
)
from bench_plugins.prompters.common import answered, shares
from bench_plugins.prompters.coref import QaOptions

TEMPLATES = {
    "1": "'{text}' In previous sentences, does '{b}' refer to '{a}'? Yes or no?",
    "2": "'{text}' Here, by '{b}' they mean '{a}'? Yes or no?",
    "3": "'{text}' Here, does '{b}' stand for '{a}'? Yes or no? ",  # The authors' code has this final space.
    "4": "'{text}' In the passage above, can '{b}' be replaced by '{a}'? Yes or no?",
    "5": "'{text}' I think '{b}' means '{a}'. Yes or no?",
}
OPTIONS = tuple(
    Choice(name=word, spellings=tuple(gap + form for gap in (" ", "") for form in (word, word.lower(), word.upper())))
    for word in ("Yes", "No")
)


class Qa(Prompter):
    kinds = frozenset({Choose})
    balanced_shots = True
    wording_keys = ()

    def __init__(self, options: QaOptions, context: Context) -> None:
        context.require_inputs("text", "a", "b")
        if context.card.kind != "binary":
            raise UserError(f"qa needs binary labels, and those of {context.card.name} are {context.card.kind}.")
        for template in options.templates:
            if template not in TEMPLATES and not ("{a}" in template and "{b}" in template):
                raise UserError(f"the template '{template}' is neither 1 to 5 nor a text with {{a}} and {{b}}.")
        self._options = options
        self._templates = {name: TEMPLATES.get(name, name) for name in options.templates}
        self._solved: tuple[Sequence[Example], list[tuple[Shot, ...]]] = ((), [()] * len(self._templates))

    def _shots(self, examples: Sequence[Example]) -> list[tuple[Shot, ...]]:
        """The shots in each template. Most runs have the same ones throughout, so the last are kept."""
        if examples != self._solved[0]:
            solved = [
                tuple(Prompt.fill(template, x.inputs).answered(" Yes" if x.labels else " No") for x in examples)
                for template in self._templates.values()
            ]
            self._solved = (examples, solved)
        return self._solved[1]

    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        temperature, top_k = (self._options.temperature, self._options.top_k) if self._options.temperature else (1.0, 1)
        return [
            Choose(
                prompt=Prompt.fill(template, item.inputs, shots=solved),
                options=OPTIONS,
                temperature=temperature,
                top_k=top_k,
            )
            for template, solved in zip(self._templates.values(), self._shots(shots()), strict=True)
        ]

    def _outcome(self, answer: Answer, rng: Random) -> tuple[float | None, float]:
        """The share of yes among the valid answers, if there are any, and the share that are valid."""
        yes, no = (0.0 if value is None else math.exp(value) for value in answer.logprobs)
        if (repeats := self._options.repeats) is None:
            return (shares(answer.logprobs)[0] if answered([answer]) else None), min(1.0, yes + no)
        draws = [rng.random() for _ in range(repeats)]
        valid = sum(draw < yes + no for draw in draws)
        return (sum(draw < yes for draw in draws) / valid if valid else None), valid / repeats

    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        label, outcomes = item.space.names[0], [self._outcome(answer, rng) for answer in answers]
        scores = [score for score, _ in outcomes if score is not None]
        if self._options.combine == "vote":
            score = sum(score >= 0.5 for score in scores) / len(outcomes)
        else:
            score = sum(scores) / max(1, len(scores))
        parts = {name: {label: part or 0.0} for name, (part, _) in zip(self._templates, outcomes, strict=True)}
        return Reading(scores={label: score}, valid=sum(valid for _, valid in outcomes) / len(outcomes), parts=parts)

    def target(self, example: Example, query: Query) -> str:
        return "Yes" if example.labels else "No"

    def training_queries(self, example: Example, rng: Random) -> Iterator[Lesson]:
        query = rng.choice(self.queries(example.item, no_shots, rng))
        yield Lesson(query=query, target=self.target(example, query), negative=not example.labels)
