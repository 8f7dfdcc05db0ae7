"""A document with its gold chains, and the examples that its pairs of mentions make."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bench_harness import Document, Example, Label, LabelSpace, Mention, Span
from bench_tasks.coref.detokenise import detokenise

SPACE = LabelSpace(kind="binary", labels=(Label(name="coreferent"),))


@dataclass(frozen=True, kw_only=True)
class Markable:
    """A mention with its chain: tokens `first` to `last`, inclusive."""

    id: str
    first: int
    last: int
    chain: str
    kind: str = ""
    head: int | None = None
    gaps: tuple[int, ...] = ()
    """For a discontinuous mention, the tokens between its parts."""


@dataclass(frozen=True, kw_only=True)
class Annotated:
    """A document beside the gold that models must not see."""

    document: Document
    markables: Sequence[Markable]
    """In the order of `document.mentions`."""
    tags: Mapping[str, str] = field(default_factory=dict)
    parents: Sequence[int] = ()
    """Each token's parent in the dependency tree, or -1, where the data has trees."""

    @classmethod
    def of(
        cls,
        name: str,
        tokens: Sequence[str],
        sentences: Sequence[int],
        markables: Iterable[Markable],
        *,
        tags: Mapping[str, str] | None = None,
        show_kinds: bool = False,
    ) -> "Annotated":
        """A document from its tokens and their sentence numbers. Mentions' kinds are hidden unless `show_kinds`."""
        ordered = sorted(markables, key=lambda markable: (markable.first, markable.last))
        spans = tuple(
            Span(id=markable.id, first=markable.first, last=markable.last, kind=markable.kind if show_kinds else "")
            for markable in ordered
        )
        text, offsets = detokenise(tokens, sentences)
        document = Document(id=name, text=text, offsets=offsets, sentences=tuple(sentences), mentions=spans)
        return cls(document=document, markables=ordered, tags=tags or {})

    def pairs(self, max_gap: int | None) -> Iterator[Example]:
        """An example for each pair of mentions at most `max_gap` sentences apart. The earlier mention comes first."""
        sentences = [self.document.sentences[markable.first] for markable in self.markables]
        for i in range(len(sentences)):
            for j in range(i + 1, len(sentences)):
                if max_gap is not None and sentences[j] - sentences[i] > max_gap:
                    break
                yield self.pair(i, j)

    def pair(self, i: int, j: int, *, window: Sequence[int] = (), suffix: str = "") -> Example:
        """The example of mentions `i` and `j`, whose id ends in `suffix`.

        Its text runs over the sentences that hold the two mentions, and those of `window`.
        """
        document = self.document
        a = self.markables[i]
        b = self.markables[j]
        covered = [*window, *(document.sentences[token] for token in (a.first, a.last, b.last))]
        start = self._extents[min(covered)][0]
        end = self._extents[max(covered)][1]
        return Example(
            id=f"{document.id}:{a.id}-{b.id}{suffix}",
            group=document.id,
            inputs={"text": document.text[start:end], "a": self._mention(i, start), "b": self._mention(j, start)},
            space=SPACE,
            labels=SPACE.names if a.chain == b.chain else (),
            tags={**self.tags, "a_type": a.kind, "b_type": b.kind} if a.kind else self.tags,
        )

    def _mention(self, index: int, text_start: int) -> Mention:
        document = self.document
        start = document.offsets[self.markables[index].first][0]
        end = document.offsets[self.markables[index].last][1]
        text = document.text[start:end]
        return Mention(text=text, start=start - text_start, end=end - text_start, document=document, index=index)

    @cached_property
    def _extents(self) -> dict[int, tuple[int, int]]:
        """Each sentence's start and end in the text."""
        extents: dict[int, tuple[int, int]] = {}
        for sentence, (start, end) in zip(self.document.sentences, self.document.offsets, strict=True):
            if sentence in extents:
                start = extents[sentence][0]
            extents[sentence] = (start, end)
        return extents
