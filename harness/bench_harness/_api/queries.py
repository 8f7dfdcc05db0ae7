"""What a prompter asks a model, and what comes back."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from bench_harness._api.data import Item, Mention
from bench_harness._util.errors import unknown

LOG_ZERO = -1e4
"""The log-probability of the impossible. JSON has no infinity."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Segment:
    text: str
    role: Literal["keep", "trim", "blank"] = "keep"
    """`trim` may lose its beginning when the prompt is too long. `blank` is where a masked LM answers."""


BLANK = Segment(text="<mask>", role="blank")


@dataclass(frozen=True, kw_only=True, slots=True)
class Shot:
    question: str
    answer: str
    """With its leading space, if it has one."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Prompt:
    segments: tuple[Segment, ...]
    shots: tuple[Shot, ...] = ()

    @classmethod
    def of(cls, text: str) -> "Prompt":
        """A prompt of one piece, which is never trimmed."""
        return cls(segments=(Segment(text=text),))

    @classmethod
    def fill(cls, template: str, values: Mapping[str, Any], *, shots: tuple[Shot, ...] = ()) -> "Prompt":
        """Put values in a template's `{name}` places. `{context}` and `{text}` are trimmable, bar their mentions."""
        segments = []
        for part in _template_parts(template):
            if isinstance(part, Segment):
                segments.append(part)
            elif part not in values:
                raise unknown("field", part, values, where="in the prompt's wording")
            elif part in ("context", "text"):
                spans = [(v.start, v.end) for v in values.values() if part == "text" and isinstance(v, Mention)]
                segments += _trimmable(str(values[part]), tuple(spans))
            else:
                value = values[part]
                segments.append(value if isinstance(value, Segment) else Segment(text=str(value)))
        return cls(segments=tuple(segments), shots=shots)

    @property
    def preamble(self) -> str:
        return "".join([f"{shot.question}{shot.answer}\n" for shot in self.shots])

    @property
    def question(self) -> str:
        return "".join([segment.text for segment in self.segments])

    @property
    def text(self) -> str:
        return self.preamble + self.question

    def answered(self, answer: str) -> Shot:
        """This prompt as a shot: the answer fills the blank or, without one, follows the question."""
        if BLANK not in self.segments:
            return Shot(question=self.question, answer=answer)
        filled = (answer.strip() if segment == BLANK else segment.text for segment in self.segments)
        return Shot(question="".join(filled).rstrip(), answer="")

    def shortened(self, cuts: int) -> "Prompt":
        """This prompt after `cuts` cuts. A cut drops the first shot or, with none left, the first trimmable word."""
        words = max(0, cuts - len(self.shots))
        segments = []
        for segment in self.segments:
            if segment.role == "trim" and words:
                starts = [match.start() for match in _WORD.finditer(segment.text)]
                rest = (
                    segment.text[starts[words] :] if words < len(starts) else segment.text[len(segment.text.rstrip()) :]
                )
                segment, words = replace(segment, text=rest), max(0, words - len(starts))
            segments.append(segment)
        return Prompt(segments=tuple(segments), shots=self.shots[cuts:])

    @property
    def possible_cuts(self) -> int:
        return len(self.shots) + sum(len(_WORD.findall(s.text)) for s in self.segments if s.role == "trim")


_WORD = re.compile(r"\s*\S{1,20}")  # Bounded, so that text without spaces can be cut too.


@lru_cache(maxsize=256)
def _template_parts(template: str) -> tuple[Segment | str, ...]:
    parts = re.split(r"\{(\w+)\}", template)
    return tuple(part if i % 2 else Segment(text=part) for i, part in enumerate(parts) if part)


@lru_cache(maxsize=256)  # An example's queries follow each other, and share their text.
def _trimmable(text: str, kept: tuple[tuple[int, int], ...]) -> tuple[Segment, ...]:
    segments, at = [], 0
    for start, end in sorted(kept):
        if end > at:
            segments += [Segment(text=text[at:start], role="trim"), Segment(text=text[max(at, start) : end])]
            at = end
    return (*segments, Segment(text=text[at:], role="trim"))


@dataclass(frozen=True, kw_only=True, slots=True)
class Query:
    """The base of all kinds of query. A new kind is a frozen dataclass whose fields' `repr`s show all that it asks."""

    prompt: Prompt
    about: tuple[str, ...] = field(default=(), repr=False)
    """The labels that it asks about, if not all. The prompter's own note: models do not read it."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Choice:
    name: str
    spellings: tuple[str, ...]
    """Their probabilities are added. The first is the one to train on."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Choose(Query):
    """Asks for `Answer.logprobs`, one per option and not renormalised, after temperature and top-k if set."""

    options: tuple[Choice, ...]
    temperature: float = 1.0
    top_k: int | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Generate(Query):
    """Asks for `Answer.text`. The seed is used if the model samples."""

    stop: tuple[str, ...] = ()
    seed: int = 0
    max_new_tokens: int = 64
    """What the prompter expects to need. The model's option of the same name overrides it."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Classify(Query):
    """Asks for `Answer.scores`, one in [0, 1] for each label of the item. A whole group arrives together."""

    item: Item
    seed: int = 0


@dataclass(frozen=True, kw_only=True, slots=True)
class Embed(Query):
    """Asks for `Answer.vectors`: one for each span of characters or, without spans, one for the whole text."""

    spans: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """The field that the query's kind asks for is set. Everything in it must be JSON."""

    text: str = ""
    logprobs: list[float | None] = field(default_factory=list)
    """`None` where a server left an option out."""
    scores: dict[str, float] = field(default_factory=dict)
    vectors: list[list[float]] = field(default_factory=list)
    data: Any = None
    """For kinds of query that a plugin adds."""
    truncated: bool = False
    usage: dict[str, int] = field(default_factory=dict)
    """Counts, such as tokens, that the run adds up."""

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name in self.__slots__ if (value := getattr(self, name))}
        return fields if self.data is None else {**fields, "data": self.data}


@dataclass(frozen=True, kw_only=True, slots=True)
class Lesson:
    """A query with its right answer: the text for Generate, an option's name for Choose, the labels for Classify."""

    query: Query
    target: str | tuple[str, ...]
    negative: bool = False
    """Whether it may be dropped when negatives are subsampled."""
