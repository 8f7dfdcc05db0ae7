"""`state-changes`: the model writes every change that a step causes, in OpenPI's form (Tandon et al. 2020)."""

import re
from collections.abc import Sequence
from random import Random

from typing_extensions import override

from bench_harness import (
    Answer,
    Context,
    Example,
    Generate,
    Item,
    Prompt,
    Prompter,
    Query,
    Reading,
    Shots,
    UserError,
    reply_text,
)
from bench_plugins.prompters.options import WordingOptions

PROMPT = (
    "{context} Now, what happens? "
    "Write each change as: ATTRIBUTE of ENTITY was STATE before and STATE afterwards.\nChanges:"
)
NO_CHANGE = "There will be no change."
REPLY_TOKENS = 192
"""The most tokens for a reply. A gold list has about seven changes, of about 13 tokens each."""

_CHANGE = re.compile(r"\w.* of .*\b(was|were)\b.*\bbefore\b.*\bafterwards", re.IGNORECASE)
_LONGEST_CHANGE = 400


class StateChanges(Prompter):
    """Asks for a list of changes, and reads it.

    A change ends at `afterwards`, so it may hold commas. Text that is not in the form is counted, and left out.
    """

    kinds = frozenset({Generate})
    wording_keys = ("state-changes",)

    def __init__(self, options: WordingOptions, context: Context) -> None:
        card = context.card
        context.require_inputs("context")
        if card.kind != "structured":
            raise UserError(f"state-changes needs structured labels, and those of {card.name} are {card.kind}.")
        self._wording = options.wording or card.wording.get("state-changes", PROMPT)
        self._stop = () if "chat" in context.traits else ("\n",)  # A chat model may give each change a line.

    @override
    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        solved = tuple(Prompt.fill(self._wording, shot.inputs).answered(f" {_written(shot)}") for shot in shots())
        prompt = Prompt.fill(self._wording, item.inputs, shots=solved)
        return [Generate(prompt=prompt, stop=self._stop, seed=rng.getrandbits(32), max_new_tokens=REPLY_TOKENS)]

    @override
    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        answer = answers[0]
        # The changes that were finished before a reply ran out of room are good.
        has_finished_changes = answer.failure == "cut off" and "afterwards" in answer.text
        said = reply_text(answer.text if has_finished_changes else answer)
        if said.value is None:
            return Reading(structure=[], valid=0, causes=said.causes)
        pieces = [_bare(piece) for piece in re.split(r"(?<=\bafterwards)|\n", said.value, flags=re.IGNORECASE)]
        changes = [piece for piece in pieces if len(piece) <= _LONGEST_CHANGE and _CHANGE.fullmatch(piece)]
        if changes:
            others = tuple(piece for piece in pieces if piece and piece not in changes)
            return Reading(structure=changes, off_list=others)
        if re.match(r"\W*(there (will be|is|are) )?(no changes?|none|nothing)\b", said.value, re.IGNORECASE):
            return Reading(structure=[])
        return Reading(structure=[], valid=0, causes=("no change in the form",))

    @override
    def target(self, example: Example, query: Query) -> str:
        return _written(example)


def _written(example: Example) -> str:
    return ", ".join(" ".join(change.split()) for change in example.structure) or NO_CHANGE


def _bare(piece: str) -> str:
    """A piece of a list, without the punctuation, number or `and` that leads up to it."""
    return re.sub(r"^\W*(\d+[.)] |and )?\W*", "", piece).strip()
