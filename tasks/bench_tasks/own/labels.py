"""Which labels a user's column holds, where the card does not say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bench_harness import Label, LabelKind, LabelReader, LabelSpace, UserError, some
from bench_tasks.own.card import OwnCard, field_name

MAX_LABELS = 1000
_SEPARATOR = re.compile(r"[,;|]|^\[.*\]$")


def infer_space(own: OwnCard, cells: Sequence[Any], where: str) -> LabelSpace:
    counts = Counter(
        tuple(map(str, cell)) if isinstance(cell, list) else str(cell) for cell in cells if cell not in (None, "")
    )
    kind = own.kind or _infer_kind(own, counts, where)
    if kind == "text":
        return LabelSpace(kind=kind)
    if kind == "binary":
        if len(own.labels) > 1:
            raise UserError(
                f"{where}: a binary task lists one label, the positive one. For two names use kind: one-of."
            )
        return LabelSpace(kind=kind, labels=own.labels or (Label(name=field_name(own.label)),))
    if own.labels:
        return LabelSpace(kind=kind, labels=own.labels)
    spellings: dict[str, Counter[str]] = {}
    for cell, count in counts.items():
        for part in LabelReader.parts(cell) if kind == "many-of" or isinstance(cell, tuple) else [cell.strip()]:
            spellings.setdefault(LabelReader.key(part), Counter())[part] += count
    if kind == "many-of":
        spellings.pop("none", None)
    if not 0 < len(spellings) <= MAX_LABELS:
        raise UserError(
            f"{where}: the column '{own.label}' has {len(spellings):,} labels, and may have 1 to {MAX_LABELS:,}. "
            "For free text, write kind: text."
        )
    # The commonest spelling stands for all; on a tie, the one in lower case.
    names = (max(seen, key=lambda name: (seen[name], name)) for _, seen in sorted(spellings.items()))
    return LabelSpace(kind=kind, labels=tuple(Label(name=name) for name in names))


def _infer_kind(own: OwnCard, counts: Counter[Any], where: str) -> LabelKind:
    if any(isinstance(cell, tuple) for cell in counts):
        return "many-of"
    truths = sum(count for cell, count in counts.items() if LabelReader.truth(cell) is not None)
    is_numbers = all(LabelReader.key(cell).lstrip("-").isdigit() for cell in counts)
    # A stray value among many of yes and no is a slip, which reading it will report.
    is_binary = truths == counts.total() or (truths > 0.9 * counts.total() and not is_numbers)
    if len(own.labels) == 1 or (not own.labels and is_binary):
        return "binary"
    listed = {LabelReader.key(label.name) for label in own.labels}
    joined = [cell for cell in counts if _SEPARATOR.search(cell) and LabelReader.key(cell) not in listed]
    distinct = {LabelReader.key(cell) for cell in counts}
    parts = [LabelReader.key(part) for cell in joined for part in LabelReader.parts(cell)]
    if joined and (
        own.labels or 2 * sum(part in distinct for part in parts) >= len(parts) or all(x[0] == "[" for x in joined)
    ):
        return "many-of"
    if not own.labels and len(distinct) > max(5, 0.6 * counts.total()):
        return "text"
    if joined:
        raise UserError(
            f"{where}: '{some(joined[:1])}' could be one label or several. Write kind: one-of, many-of or text."
        )
    return "one-of"


def with_frequencies(space: LabelSpace, labels: Counter[str]) -> LabelSpace:
    """Each label tagged with its count in training, for the slices by frequency."""
    return replace(
        space, labels=tuple(replace(x, tags={"frequency": str(labels[x.name]), **x.tags}) for x in space.labels)
    )


def choose_numbering(rows: Sequence[tuple[Any, Sequence[str]]], where: str) -> int | None:
    """For (label, choices) rows: `None` if labels are texts or letters, else the number of the first choice."""
    keys = [LabelReader.key(label) for label, _ in rows]
    if not all(map(str.isdigit, keys)) or all(
        key in map(LabelReader.key, row[1]) for key, row in zip(keys, rows, strict=True)
    ):
        return None
    has_zero, has_last = "0" in keys, any(int(key) == len(row[1]) for key, row in zip(keys, rows, strict=True))
    if has_zero == has_last:
        raise UserError(
            f"{where}: the labels could count the choices from 0 or from 1. Give letters, or the choice's text."
        )
    return int(has_last)
