"""Examples, their labels, and the documents that mentions point into."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from bench_harness._util.hashing import digest

LabelKind = Literal["binary", "one-of", "many-of", "choices", "text"]


@dataclass(frozen=True, kw_only=True)
class Label:
    name: str
    phrase: str = ""
    """How a list of labels words it: "being broken". The name, if left out."""
    noun: str = ""
    """What fits "the ... of the entity". The phrase, if left out."""
    description: str = ""
    synonyms: tuple[str, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict, hash=False)
    """For slicing, such as `type`, `twin` and `frequency`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "phrase", self.phrase or self.name)
        object.__setattr__(self, "noun", self.noun or self.phrase)


@dataclass(frozen=True, kw_only=True)
class LabelSpace:
    """What an example can be labelled with. A binary space has one label, which is present or absent."""

    kind: LabelKind
    labels: tuple[Label, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @property
    def fixed(self) -> bool:
        """Whether all examples have the same labels to choose from."""
        return self.kind in ("binary", "one-of", "many-of")

    @property
    def exclusive(self) -> bool:
        """Whether exactly one label is right."""
        return self.kind in ("one-of", "choices")

    @cached_property
    def _digest(self) -> str:
        return digest([(x.name, x.phrase, x.noun, x.description, x.synonyms) for x in self.labels])

    def __repr__(self) -> str:  # Part of every Classify query's cache key, so it is short and complete.
        return f"LabelSpace({self.kind}, {self._digest})"


@dataclass(frozen=True, kw_only=True, slots=True)
class Span:
    """A mention in a document: tokens `first` to `last`, inclusive."""

    id: str
    first: int
    last: int
    kind: str = ""
    """A gold type tag. Empty unless the run asks for those."""


@dataclass(frozen=True, kw_only=True)
class Document:
    """Tokens, sentences and mentions, but no chains."""

    id: str
    text: str
    offsets: tuple[tuple[int, int], ...]
    """Each token's start and end in `text`."""
    sentences: tuple[int, ...]
    """Each token's sentence number."""
    mentions: tuple[Span, ...]
    """In reading order, the shorter first on a tie."""

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tuple(self.text[start:end] for start, end in self.offsets)

    def align(self, first: int, last: int) -> int | None:
        """The index of the first mention of which tokens `first` to `last` cover more than half."""
        for index, span in enumerate(self.mentions):
            if 2 * (min(last, span.last) - max(first, span.first) + 1) > span.last - span.first + 1:
                return index
        return None

    @cached_property
    def _digest(self) -> str:
        return digest(self.text, self.offsets, self.sentences, self.mentions)

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"Document({self.id!r}, {self._digest})"


@dataclass(frozen=True, kw_only=True, slots=True)
class Mention:
    """Characters `start` to `end` of the example's `text` input, and `document.mentions[index]`."""

    text: str
    start: int
    end: int
    document: Document
    index: int

    @property
    def span(self) -> Span:
        return self.document.mentions[self.index]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True, slots=True)
class Item:
    """An example as prompters and models see it: no gold labels, and no tags."""

    id: str
    group: str
    inputs: Mapping[str, Any]
    space: LabelSpace

    @property
    def text(self) -> str:
        """All the inputs as one text, for embedding and search."""
        return " ".join(map(str, self.inputs.values()))


@dataclass(frozen=True, kw_only=True, slots=True)
class Example:
    id: str
    """Unique across the task's splits."""
    group: str
    """The unit of resampling and of leakage."""
    inputs: Mapping[str, Any]
    space: LabelSpace
    labels: tuple[str, ...] = ()
    """The true labels or, for free text, the acceptable answers."""
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def item(self) -> Item:
        return Item(id=self.id, group=self.group, inputs=self.inputs, space=self.space)


@dataclass(frozen=True, kw_only=True, slots=True)
class Prediction:
    id: str
    labels: tuple[str, ...]
    scores: Mapping[str, float] | None = None
    valid: float = 1.0
    """The share of the model's answers that could be read."""
    off_list: tuple[str, ...] = ()
    """What the model named that was not asked for."""
    parts: Mapping[str, Mapping[str, float]] | None = None
    """The scores that were combined into `scores`, by template."""


def digest_examples(examples: Iterable[Example]) -> str:
    """A hash of what is asked and what is right. Only runs that agree on it are compared."""
    state = hashlib.blake2b(digest_size=12)
    for x in examples:
        inputs = [(name, (v.start, v.end) if isinstance(v, Mention) else v) for name, v in x.inputs.items()]
        state.update(ascii((x.id, x.group, inputs, x.space.kind, x.space.names, sorted(x.labels))).encode())
    return state.hexdigest()


def by_group(examples: Iterable[Example]) -> dict[str, list[Example]]:
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.group, []).append(example)
    return groups


def take_groups(examples: Sequence[Example], limit: int | None) -> Sequence[Example]:
    """Whole groups in a fixed pseudo-random order, cut at `limit` examples. The split's own order is kept."""
    if limit is None or limit >= len(examples):
        return examples
    groups = by_group(examples)
    shuffled = [example.id for name in sorted(groups, key=digest) for example in groups[name]]
    chosen = set(shuffled[:limit])
    return [example for example in examples if example.id in chosen]
