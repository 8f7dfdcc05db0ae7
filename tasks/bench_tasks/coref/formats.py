"""Coreference files: CoNLL-2012, and JSON Lines with `sentences` and `clusters`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from bench_harness import UserError, read_table, read_text
from bench_tasks.coref.pairs import Markable

MAX_BYTES = 1_000_000_000
_SENTENCES = TypeAdapter(list[list[str]])
_CLUSTERS = TypeAdapter(list[list[tuple[int, int]]])


@dataclass(kw_only=True)
class Raw:
    name: str
    where: str
    tokens: list[str] = field(default_factory=list)
    sentences: list[int] = field(default_factory=list)
    markables: list[Markable] = field(default_factory=list)

    def mark(self, first: int, last: int, chain: str) -> None:
        self.markables.append(Markable(id=f"{first}.{last}", first=first, last=last, chain=chain))


def read_documents(path: Path) -> Iterator[Raw]:
    """Documents to make a task of."""
    for raw in _read(path, ("clusters",)):
        if not raw.tokens:
            raise UserError(f"{raw.where}: the document has no `sentences`.")
        seen = set()
        for markable in raw.markables:
            span = f"the mention at tokens {markable.first} to {markable.last}"
            if not 0 <= markable.first <= markable.last < len(raw.tokens):
                raise UserError(f"{raw.where}: {span} is outside the document. Ends are inclusive, and count from 0.")
            if markable.id in seen:
                raise UserError(f"{raw.where}: {span} is listed twice.")
            seen.add(markable.id)
        yield raw


def read_clusters(path: Path) -> Iterator[tuple[str, list[Markable]]]:
    """A system's output, in which the text may be absent."""
    return ((raw.name, raw.markables) for raw in _read(path, ("predicted_clusters", "clusters")))


def _read(path: Path, keys: tuple[str, ...]) -> Iterator[Raw]:
    return _read_conll(path) if "conll" in path.suffix.lower() else _read_json(path, keys)


def _read_json(path: Path, keys: tuple[str, ...]) -> Iterator[Raw]:
    table = read_table(path)
    clusters_key = next(filter(None, map(table.find, keys)), None) or table.column("clusters")
    name_key = next(filter(None, map(table.find, ("doc_key", "id", "document"))), "")
    sentences_key = table.find("sentences") or ""
    for row in table.rows:
        raw = Raw(name=str(row.values.get(name_key, f"{path.stem}-{row.line}")), where=table.where(row))
        try:
            sentences = _SENTENCES.validate_python(row.values.get(sentences_key, []))
            clusters = _CLUSTERS.validate_python(row.values.get(clusters_key))
        except ValidationError as error:
            raise UserError(
                f"{raw.where}: `sentences` must be lists of tokens, and `clusters` lists of [first, last] positions."
            ) from error
        raw.tokens = [token for sentence in sentences for token in sentence]
        raw.sentences = [number for number, sentence in enumerate(filter(None, sentences)) for _ in sentence]
        for chain, spans in enumerate(clusters):
            for first, last in spans:
                raw.mark(first, last, str(chain))
        yield raw


def _read_conll(path: Path) -> Iterator[Raw]:
    raw, sentence = None, 0
    opened: dict[str, list[int]] = {}
    for number, line in enumerate(read_text(path, max_bytes=MAX_BYTES).split("\n"), 1):
        where, columns = f"{path}, line {number}", line.split()
        if line.endswith("\t") and columns:
            columns.append("-")
        if begin := re.match(r"#\s*begin document\s*\(?([^);]*)\)?;?\s*(?:part (\d+))?", line, re.IGNORECASE):
            if raw:
                raise UserError(f"{where}: a document begins before the last has ended.")
            raw, sentence = Raw(name=begin[1] + (f"_{int(begin[2])}" if begin[2] else ""), where=where), 0
        elif raw and re.match(r"#\s*end document", line, re.IGNORECASE):
            if unclosed := [chain for chain, starts in opened.items() if starts]:
                raise UserError(f"{where}: a mention of chain {unclosed[0]} was opened and never closed.")
            yield raw
            raw = None
        elif not columns:
            sentence += bool(raw and raw.sentences[-1:] == [sentence])
        elif not line.startswith("#"):
            if raw is None or len(columns) < 2:
                raise UserError(f"{where}: expected a token's columns, after a `#begin document` line.")
            _add_token(raw, columns, opened, where)
            raw.sentences.append(sentence)
    if raw:
        raise UserError(f"{raw.where}: this document has no `#end document` line.")


def _add_token(raw: Raw, columns: list[str], opened: dict[str, list[int]], where: str) -> None:
    position = len(raw.tokens)
    raw.tokens.append(columns[3] if len(columns) > 4 else columns[-2])
    if not re.fullmatch(r"[-_]|(\|?(\(\d++\)?|\d++\)))+", columns[-1]):
        raise UserError(f"{where}: the last column must hold chains, such as `(3`, `3)`, `(3)` or `-`.")
    for opens, chain, closes in re.findall(r"(\(?)(\d+)(\)?)", columns[-1]):
        if opens:
            opened.setdefault(chain, []).append(position)
        if closes:
            if not opened.get(chain):
                raise UserError(f"{where}: a mention of chain {chain} is closed and was never opened.")
            raw.mark(opened[chain].pop(), position, chain)
