"""A prompter: multiple choice by letter. The options are shuffled, so a liking for `A` favours no label."""

import math
from collections.abc import Sequence
from random import Random
from string import ascii_uppercase

import bench_harness as bench


class Lettered(bench.Prompter):
    kinds = frozenset({bench.Choose})

    def __init__(self, options: bench.Options, context: bench.Context) -> None:
        if not context.card.space.exclusive or len(context.card.labels) > len(ascii_uppercase):
            raise bench.UserError("lettered needs a task with one right label among 26 or fewer.")

    def _question(self, item: bench.Item, rng: Random) -> tuple[str, dict[str, str]]:
        """The text, and each label's letter."""
        letters = dict(zip(rng.sample(item.space.names, len(item.space.names)), ascii_uppercase, strict=False))
        lines = [f"{name.capitalize()}: {value}" for name, value in item.inputs.items()]
        return "\n".join([*lines, *(f"{letter}. {name}" for name, letter in letters.items()), "Answer:"]), letters

    def queries(self, item: bench.Item, shots: bench.Shots, rng: Random) -> Sequence[bench.Query]:
        solved = []
        for example in shots():
            text, letters = self._question(example.item, bench.seeded(example.id))  # Alike everywhere, so it is shared.
            solved.append(bench.Shot(question=text, answer=f" {letters[example.labels[0]]}"))
        text, letters = self._question(item, rng)
        options = tuple(bench.Choice(name=name, spellings=(f" {letters[name]}",)) for name in item.space.names)
        prompt = bench.Prompt(segments=(bench.Segment(text=text),), shots=tuple(solved))
        return [bench.Choose(prompt=prompt, options=options)]

    def read(
        self, item: bench.Item, queries: Sequence[bench.Query], answers: Sequence[bench.Answer], rng: Random
    ) -> bench.Reading:
        masses = [0.0 if value is None else math.exp(value) for value in answers[0].logprobs]
        scores = {name: mass / (sum(masses) or 1) for name, mass in zip(item.space.names, masses, strict=True)}
        return bench.Reading(scores=scores, valid=min(1.0, sum(masses)))

    def target(self, example: bench.Example, query: bench.Query) -> str:
        return example.labels[0]


@bench.hookimpl
def bench_prompters() -> list[bench.Component[bench.Prompter]]:
    model = "google/flan-t5-small"
    return [bench.Component(name="lettered", build=Lettered, summary="Multiple choice by letter", default_model=model)]
