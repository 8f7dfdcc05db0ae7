"""Mentions as opening and closing marks, which is how CoNLL-2012 and CoNLL-U write them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bench_harness import UserError


@dataclass(frozen=True, kw_only=True)
class Bracket:
    """A run of tokens to be written as `(opening` and `name)`."""

    first: int
    last: int
    name: str
    opening: str


def bracket_marks(brackets: Iterable[Bracket], document: str) -> dict[int, list[str]]:
    """The marks to write at each token that has some. `document` names the document in errors."""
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
    """Refuse two brackets of one name that overlap while neither holds the other."""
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
