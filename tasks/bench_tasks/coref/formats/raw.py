"""A document as a file has it, and what the formats that use brackets share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from bench_harness import UserError
from bench_tasks.coref.pairs import Markable

MAX_BYTES = 1_000_000_000


@dataclass(kw_only=True)
class Raw:
    """A document that was read from a file, or is to be written to one."""

    name: str
    where: str = ""
    """The file and line at which it starts."""
    alias: str = ""
    """For part 0 of a CoNLL-2012 document, its name without the part."""
    tokens: list[str] = field(default_factory=list)
    sentences: list[int] = field(default_factory=list)
    """Each token's sentence number."""
    parents: list[int] = field(default_factory=list)
    """Each token's parent in the dependency tree, or -1, if the file has trees."""
    markables: list[Markable] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    """Where a mention was listed again. As in the official scorer, the first chain to list it keeps it."""
    labelled: bool = True
    local_chains: bool = False
    """Whether the format says that a chain's name holds within this document only."""
    subtoken_map: list[int] = field(default_factory=list)
    """If `tokens` are pieces of words, the position of each one's word."""
    words: list[str] = field(default_factory=list)
    """The words that `subtoken_map` leads to, if the file has them."""
    _marked: set[str] = field(default_factory=set)

    def mark(
        self, first: int, last: int, chain: str, where: str, *, head: int | None = None, gaps: Sequence[int] = ()
    ) -> None:
        """Add a mention, unless the document has it already."""
        key = f"{first}.{last}"
        if gaps:
            key += " without " + " ".join(map(str, gaps))
        if key in self._marked:
            self.repeated.append(f"{where} (tokens {first} to {last})")
            return
        self._marked.add(key)
        self.markables.append(Markable(id=key, first=first, last=last, chain=chain, head=head, gaps=tuple(gaps)))

    def check_within(self, length: int, advice: str = "") -> None:
        """Refuse a mention that lies outside a text of this many tokens."""
        for markable in self.markables:
            span = f"the mention at tokens {markable.first} to {markable.last}"
            if not 0 <= markable.first <= markable.last < length:
                raise UserError(
                    f"{self.where}: {span} is outside the document, which has {length:,} tokens. "
                    f"Ends are inclusive, and count from 0.{advice}"
                )
            if markable.head is not None and not markable.first <= markable.head <= markable.last:
                raise UserError(f"{self.where}: {span} has its head, token {markable.head}, outside it.")

    def by_sentence(self) -> Iterator[list[int]]:
        """The positions of each sentence's tokens."""
        for _, positions in groupby(range(len(self.tokens)), key=self.sentences.__getitem__):
            yield list(positions)


@dataclass(frozen=True, kw_only=True)
class Bracket:
    """A run of tokens to be written as `(opening` and `name)`."""

    first: int
    last: int
    name: str
    opening: str


def bracket_marks(brackets: Iterable[Bracket], document: str) -> dict[int, list[str]]:
    """The marks to write at each token that has some."""
    ordered = sorted(brackets, key=lambda bracket: (bracket.first, -bracket.last))
    _check_nesting(ordered, document)
    openings: dict[int, list[str]] = {}
    closings: dict[int, list[str]] = {}
    wholes: dict[int, list[str]] = {}
    for bracket in ordered:
        if bracket.first == bracket.last:
            wholes.setdefault(bracket.first, []).append(f"({bracket.opening})")
        else:
            openings.setdefault(bracket.first, []).append(f"({bracket.opening}")
            closings.setdefault(bracket.last, []).insert(0, f"{bracket.name})")
    marks = {}
    for token in {*openings, *closings, *wholes}:
        # CoNLL-U has no separator, so a closing mark could not be told from the end of an opening one before it.
        if token in openings:
            marks[token] = [*closings.get(token, ()), *openings[token], *wholes.get(token, ())]
        else:
            marks[token] = [*wholes.get(token, ()), *closings.get(token, ())]
    return marks


def _check_nesting(ordered: Sequence[Bracket], document: str) -> None:
    open_ends: dict[str, list[int]] = {}
    for bracket in ordered:
        ends = open_ends.setdefault(bracket.name, [])
        while ends and ends[-1] < bracket.first:
            ends.pop()
        if ends and ends[-1] < bracket.last:
            raise UserError(
                f"two mentions of one chain cross at token {bracket.first} of {document}, which brackets cannot show. "
                "Write a .jsonl file instead."
            )
        ends.append(bracket.last)


def as_cell(text: str) -> str:
    """Text as one column of a line whose columns are separated by white space."""
    return "_".join(text.split()) or "_"
