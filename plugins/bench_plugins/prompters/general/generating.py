"""`template` with `mode=generate`: the model writes, and its reply is read."""

from collections.abc import Sequence

import regex

from bench_harness import (
    Answer,
    Context,
    Found,
    Generate,
    Item,
    Prompt,
    Reading,
    UserError,
    find_label,
    find_labels,
    find_number,
    find_yes_no,
    reply_text,
    same_text,
)
from bench_plugins.prompters.general import TemplateOptions
from bench_plugins.prompters.general.wording import Wording

NO_MATCH = "no match"
CONFLICTING = "conflicting matches"
"""Counted, though the reply stays valid: the user has said which match to take."""
PATTERN_SECONDS = 2


class Generating:
    """Asks for text, and finds the answer in it."""

    def __init__(self, options: TemplateOptions, context: Context, wording: Wording) -> None:
        self._options = options
        self._wording = wording
        try:
            self._pattern = regex.compile(options.pattern) if options.pattern else None
        except regex.error as error:
            raise UserError(f"prompter.pattern is not a regular expression: {error}.") from error
        # A chat model writes a list as bullets, and knows when to stop.
        lists = context.card.kind == "many-of" and not wording.asks_each_label and "chat" in context.traits
        usually_multiline = lists or self._pattern is not None
        multiline = usually_multiline if options.multiline is None else options.multiline
        self._stop = () if multiline else ("\n",)

    def query(self, prompt: Prompt, about: tuple[str, ...], seed: int) -> Generate:
        """The query for the answer to a prompt."""
        room = self._options.max_new_tokens
        return Generate(prompt=prompt, about=about, stop=self._stop, seed=seed, max_new_tokens=room)

    def read(self, item: Item, answers: Sequence[Answer]) -> Reading:
        """What an item's answers say. There is one for each label, or one in all."""
        names = item.space.names if self._wording.asks_each_label else ("",)
        labels: list[str] = []
        causes: list[str] = []
        valid = 0
        for name, answer in zip(names, answers, strict=True):
            text, conflicts = self._extract(answer)
            found = Found(cause=text.cause) if text.value is None else self._labels(item, text.value, name)
            labels += found.value or ()
            causes += found.causes
            valid += found.valid
            if conflicts:
                causes.append(CONFLICTING)
        return Reading(labels=tuple(labels), valid=valid / len(answers), causes=tuple(causes))

    def _extract(self, answer: Answer) -> tuple[Found[str], bool]:
        """The part of a reply that holds the answer, and whether the pattern also matches something else."""
        said = reply_text(answer)
        if said.value is None or self._pattern is None:
            return said, False
        # A pattern may count on the space or the line end that a reply starts with.
        text = answer.text if answer.text.strip() == said.value else said.value
        group = min(1, self._pattern.groups)
        try:
            matches = [match[group] or "" for match in self._pattern.finditer(text, timeout=PATTERN_SECONDS)]
        except TimeoutError as error:
            raise UserError(f"prompter.pattern took over {PATTERN_SECONDS} s on one reply. Simplify it.") from error
        matches = [match.strip() for match in matches if match.strip()]
        if not matches:
            return Found(cause=NO_MATCH), False
        taken = matches[0] if self._options.match == "first" else matches[-1]
        return Found(value=taken), not all(same_text(match, taken) for match in matches)

    def _labels(self, item: Item, text: str, asked: str) -> Found[tuple[str, ...]]:
        """The labels that a text gives. `asked` is the label of which it says yes or no, if each is asked."""
        if self._wording.asks_each_label:
            says_yes = find_yes_no(text)
            return Found(value=(asked,)) if says_yes.value else Found(cause=says_yes.cause)
        if item.space.kind == "many-of":
            return find_labels(text, item.space, keys=self._keys(item))
        if item.space.exclusive:
            label = find_label(text, item.space, keys=self._keys(item))
            return Found(cause=label.cause) if label.value is None else Found(value=(label.value,))
        if self._options.answer_as == "number":
            number = find_number(text)
            return Found(cause=number.cause) if number.value is None else Found(value=(f"{number.value:.15g}",))
        return Found(value=(text,))

    def _keys(self, item: Item) -> dict[str, str] | None:
        if self._wording.by_letter:
            return {key: name for name, key in self._wording.answers(item).items()}
        return self._wording.keys(item)
