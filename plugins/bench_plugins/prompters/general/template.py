"""`template`: the user's own prompt, for any task."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from bench_harness import (
    BLANK,
    Answer,
    Card,
    Choice,
    Choose,
    Context,
    Example,
    Generate,
    Item,
    Label,
    Lesson,
    Mention,
    Prompt,
    Prompter,
    Query,
    Reading,
    Segment,
    Shot,
    Shots,
    UserError,
    no_shots,
)
from bench_plugins.prompters.common import YES_NO, answered, label_finder, shares
from bench_plugins.prompters.general import TemplateOptions
from bench_plugins.prompters.general.jinja import SafeTemplate

_BLANK = uuid.uuid4().hex
"""Stands for the blank while a template is rendered. No data holds it."""


def _usual_prompt(card: Card, *, chooses: bool) -> str:
    lines = [f"{name.replace('_', ' ').capitalize()}: {{{{ {name} }}}}" for name in card.inputs]
    if card.kind == "binary" or (card.kind == "many-of" and chooses):
        lines.append("Does the label '{{ label }}' apply? Yes or no?")
    elif card.kind != "text":
        lines.append("Options: {{ labels | join(', ') }}")
    return "\n".join([*lines, "Answer:"])


class Template(Prompter):
    wording_keys = ("template",)

    def __init__(self, options: TemplateOptions, context: Context) -> None:
        card, self._options = context.card, options
        if card.kind == "structured":
            raise UserError(f"template needs labels or free text, and the labels of {card.name} are structured.")
        self._chooses = options.mode == "choose" or not (options.mode or options.pattern or card.kind == "text")
        if self._chooses and (card.kind == "text" or options.pattern):
            raise UserError("prompter.mode=choose needs labels to choose among, and takes no pattern.")
        source = options.prompt or card.wording.get("template") or _usual_prompt(card, chooses=self._chooses)
        each = ["label"] if card.kind in ("binary", "many-of") else []
        self._template = SafeTemplate(source, [*card.inputs, "labels", "choices", "blank", *each])
        self._yes_no = card.kind == "binary" or (card.kind == "many-of" and "label" in self._template.fields)
        if card.kind == "many-of" and self._chooses and not self._yes_no:
            raise UserError("for many-of labels, ask of each {{ label }} in the prompt, or set prompter.mode=generate.")
        try:
            self._pattern = re.compile(options.pattern or r"(?s).*")
        except re.error as error:
            raise UserError(f"prompter.pattern is not a regular expression: {error}.") from error
        self.kinds = frozenset([Choose if self._chooses else Generate, *([Generate] if options.follow_up else [])])
        self.balanced_shots = card.kind in ("binary", "one-of")

    def _prompt(self, item: Item, label: Label | None, shots: tuple[Shot, ...] = ()) -> Prompt:
        phrases = [x.phrase for x in item.space.labels]
        inputs = {name: str(value) if isinstance(value, Mention) else value for name, value in item.inputs.items()}
        values = {"labels": phrases, "choices": phrases, "label": label and label.phrase, "blank": _BLANK, **inputs}
        segments: list[Segment] = []
        for piece in self._template.render(values).split(_BLANK):
            long = next((n for n in ("context", "text") if inputs.get(n) and str(inputs[n]) in piece), None)
            before, _, after = piece.partition(str(inputs[long])) if long else (piece, "", "")
            middle = Prompt.fill(f"{{{long}}}", item.inputs).segments if long else ()
            segments += [Segment(text=before), *middle, Segment(text=after), BLANK]
        return Prompt(segments=tuple(segments[:-1]), shots=shots)

    def _asking(self, item: Item, prompt: Prompt, about: tuple[str, ...], seed: int) -> Query:
        """The query for the answer itself."""
        if not self._chooses:
            stop, room = () if self._options.pattern else ("\n",), self._options.max_new_tokens
            return Generate(prompt=prompt, about=about, stop=stop, seed=seed, max_new_tokens=room)
        own = (
            Choice(name=x.name, spellings=tuple(f" {s}" for s in (x.phrase, *x.synonyms))) for x in item.space.labels
        )
        return Choose(prompt=prompt, about=about, options=YES_NO if self._yes_no else tuple(own))

    def _written(self, example: Example, about: tuple[str, ...]) -> str:
        """The right answer in words."""
        if self._yes_no:
            return "Yes" if about[0] in example.labels else "No"
        if example.space.kind == "text":
            return example.labels[0]
        return ", ".join(label.phrase for label in example.space.labels if label.name in example.labels) or "none"

    def queries(self, item: Item, shots: Shots, rng: Random) -> Sequence[Query]:
        queries: list[Query] = []
        asked: Sequence[Label | None] = item.space.labels if self._yes_no else [None]
        for label in asked:
            about, seed = (label.name,) if label else (), rng.getrandbits(32)
            examples = shots(balance_on=label.name) if label and item.space.kind == "many-of" else shots()
            prompt = self._prompt(item, label, tuple(self._shot(example, label, rng) for example in examples))
            if self._options.follow_up:
                queries.append(
                    Generate(prompt=prompt, about=about, seed=seed, max_new_tokens=self._options.reasoning_tokens)
                )
            else:
                queries.append(self._asking(item, prompt, about, seed))
        return queries

    def _shot(self, example: Example, label: Label | None, rng: Random) -> Shot:
        if label and label.name not in example.space.names:
            label = rng.choice(example.space.labels)  # It says nothing of unseen labels.
        return self._prompt(example.item, label).answered(f" {self._written(example, (label.name,) if label else ())}")

    def follow_up(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer]) -> Sequence[Query]:
        if not self._options.follow_up or len(queries) > (len(item.space.labels) if self._yes_no else 1):
            return ()
        more = []
        for query, answer in zip(queries, answers, strict=True):
            assert isinstance(query, Generate)
            added = (Segment(text=f" {answer.text.strip()}", role="trim"), Segment(text=f"\n{self._options.follow_up}"))
            prompt = replace(query.prompt, segments=query.prompt.segments + added)
            more.append(self._asking(item, prompt, query.about, query.seed))
        return more

    def read(self, item: Item, queries: Sequence[Query], answers: Sequence[Answer], rng: Random) -> Reading:
        answers = answers[len(answers) // 2 :] if self._options.follow_up else answers
        if not self._chooses:
            return self._read_text(item, answers)
        if self._yes_no:
            scores = [shares(answer.logprobs)[0] for answer in answers]
        else:
            lengths = [len(label.phrase) if self._options.per_character else 1 for label in item.space.labels]
            scores = shares([x and x / n for x, n in zip(answers[0].logprobs, lengths, strict=True)])
        return Reading(scores=dict(zip(item.space.names, scores, strict=True)), valid=answered(answers))

    def _read_text(self, item: Item, answers: Sequence[Answer]) -> Reading:
        matches = [self._pattern.search(answer.text) for answer in answers]
        texts = [(match[min(1, self._pattern.groups)] or "").strip() if match else "" for match in matches]
        if item.space.kind == "text":
            return Reading(labels=tuple(filter(None, texts)), valid=float(bool(texts[0])))
        if self._yes_no:
            words = [re.findall(r"\b(yes|true|no|false)\b", text.casefold())[:1] for text in texts]
            labels = tuple(
                name for name, word in zip(item.space.names, words, strict=True) if word in (["yes"], ["true"])
            )
            return Reading(labels=labels, valid=sum(map(len, words)) / len(words))
        pattern, names = label_finder(item.space)
        labels = tuple(dict.fromkeys(names[word] for word in pattern.findall(texts[0].casefold())))
        if item.space.exclusive:
            return Reading(labels=labels[:1], valid=float(bool(labels)))
        return Reading(labels=labels, valid=float(bool(labels or re.search(r"\bnone\b", texts[0].casefold()))))

    def target(self, example: Example, query: Query) -> str | None:
        if self._options.follow_up and query.prompt.segments[-1].text != f"\n{self._options.follow_up}":
            return None  # There is no gold reasoning.
        return example.labels[0] if self._chooses and not self._yes_no else self._written(example, query.about)

    def training_queries(self, example: Example, rng: Random) -> Iterator[Lesson]:
        for query in self.queries(example.item, no_shots, rng):
            if (target := self.target(example, query)) is not None:
                yield Lesson(query=query, target=target, negative=self._yes_no and target == "No")
