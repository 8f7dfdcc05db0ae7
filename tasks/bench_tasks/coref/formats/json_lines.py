"""JSON Lines: a document a line, with `doc_key`, `sentences` and `clusters`, as most neural systems have it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from bench_harness import Table, UserError, read_table
from bench_tasks.coref.formats.raw import Raw

T = TypeVar("T")

_SENTENCES = TypeAdapter(list[list[str]])
_WORDS = TypeAdapter(list[str])
_NUMBERS = TypeAdapter(list[int])
_NAMES = TypeAdapter(list[str | int])
_CLUSTERS = TypeAdapter(list[list[tuple[int, int] | tuple[int, int, int]]])


def read(path: Path, cluster_keys: Sequence[str]) -> Iterator[Raw]:
    """The documents of a file. Their chains are under the first of `cluster_keys` that the file has."""
    table = read_table(path)
    columns = {name: table.find(name) for name in ("sentences", "tokens", "subtoken_map", "cluster_ids")}
    columns["name"] = _first_column(table, ("doc_key", "id", "document"))
    columns["clusters"] = _first_column(table, cluster_keys)
    for row in table.rows:
        values = {name: row.values.get(column or "") for name, column in columns.items()}
        name = f"{path.stem}-{row.line}" if values["name"] is None else str(values["name"])
        raw = Raw(name=name, where=table.where(row), labelled=values["clusters"] is not None)
        _add_text(raw, values)
        _add_chains(raw, values)
        yield raw


def _first_column(table: Table, names: Sequence[str]) -> str | None:
    return next(filter(None, map(table.find, names)), None)


def _add_text(raw: Raw, values: Mapping[str, Any]) -> None:
    """Read the tokens. `sentences` has either a list of tokens for each sentence, or a number for each of `tokens`."""
    sentences = values["sentences"] or []
    raw.subtoken_map = _checked(_NUMBERS, values["subtoken_map"], raw, "`subtoken_map` must be a list of positions")
    is_nested = isinstance(sentences, list) and any(isinstance(sentence, list) for sentence in sentences)
    if values["tokens"] and (raw.subtoken_map or not is_nested):
        raw.words = _checked(_WORDS, values["tokens"], raw, "`tokens` must be a list of words")
    if raw.words and not is_nested:
        # This is the form that `bench data export --documents` writes.
        raw.tokens = raw.words
        numbers = _checked(_NUMBERS, sentences, raw, "`sentences` must be lists of tokens")
        raw.sentences = numbers or [0 for _ in raw.tokens]
        if len(raw.sentences) != len(raw.tokens):
            raise UserError(f"{raw.where}: `sentences` must be lists of tokens, or a number for each of `tokens`.")
        return
    nested = _checked(_SENTENCES, sentences, raw, "`sentences` must be lists of tokens")
    for number, sentence in enumerate(filter(None, nested)):
        raw.tokens += sentence
        raw.sentences += [number for _ in sentence]


def _add_chains(raw: Raw, values: Mapping[str, Any]) -> None:
    clusters = _checked(_CLUSTERS, values["clusters"], raw, "`clusters` must be lists of [first, last] positions")
    raw.local_chains = values["cluster_ids"] is None
    names: Sequence[str | int] = range(len(clusters))
    if not raw.local_chains:
        names = _checked(_NAMES, values["cluster_ids"], raw, "`cluster_ids` must be a list of names")
    if len(names) != len(clusters):
        raise UserError(f"{raw.where}: there are {len(names)} `cluster_ids` for {len(clusters)} clusters.")
    for name, mentions in zip(names, clusters, strict=True):
        for first, last, *head in mentions:
            raw.mark(first, last, str(name), raw.where, head=head[0] if head else None)


def _checked(adapter: TypeAdapter[list[T]], value: Any, raw: Raw, rule: str) -> list[T]:
    """A field's value as the adapter's type, or an error that states the rule. A field that is absent is empty."""
    try:
        return adapter.validate_python([] if value is None else value)
    except ValidationError as error:
        raise UserError(f"{raw.where}: {rule}.") from error


def lines(raw: Raw) -> Iterator[str]:
    """The line of a document."""
    chains: dict[str, list[list[int]]] = {}
    for markable in raw.markables:
        chains.setdefault(markable.chain, []).append([markable.first, markable.last])
    sentences = [[raw.tokens[token] for token in sentence] for sentence in raw.by_sentence()]
    line: dict[str, Any] = {"doc_key": raw.name, "sentences": sentences, "clusters": list(chains.values())}
    if not raw.local_chains:
        line["cluster_ids"] = list(chains)
    yield json.dumps(line)
