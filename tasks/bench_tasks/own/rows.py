"""Own data with an example in each row."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from bench_harness import Example, Label, LabelReader, LabelSpace, Row, Table, Task, UserError, read_table, unknown
from bench_tasks.own import CardOptions
from bench_tasks.own.card import OwnCard, field_name, split_groups
from bench_tasks.own.hub import read_dataset
from bench_tasks.own.labels import choose_numbering, infer_space, with_frequencies


class RowTask(Task):
    def __init__(self, own: OwnCard, path: Path, options: CardOptions) -> None:
        self._own, self._path = own, path
        if isinstance(own.data, str) and own.data.startswith("hf:"):
            self._tables: Mapping[str, Table] = read_dataset(own, path.parent)
        else:
            expected = [*own.inputs.values(), own.label, *own.choices, own.id, own.group]
            self._tables = {split: read_table(file, expect=expected) for split, file in own.files(path).items()}
        cells = [cell for table in self._tables.values() for cell in _column(table, own.label)]
        self._space = LabelSpace(kind="choices") if own.choices else infer_space(own, cells, str(path))
        self._seen: dict[str, tuple[Table, Row]] = {}
        self._splits = {split: list(self._read(split, table)) for split, table in self._tables.items()}
        if "" in self._splits:
            examples, self._splits = self._splits[""], {"train": [], "dev": [], "test": []}
            chosen = split_groups((x.group for x in examples), options.split_seed, self._tables[""].source)
            for example in examples:
                self._splits[chosen[example.group]].append(example)
        counts = Counter(label for example in self._splits.get("train", ()) for label in example.labels)
        self.card = own.as_card(
            with_frequencies(self._space, counts) if counts else self._space, own.inputs, self._splits
        )
        self._tables, self._seen = {}, {}

    def examples(self, split: str) -> Sequence[Example]:
        return self._splits[split]

    def _read(self, split: str, table: Table) -> Iterator[Example]:
        own, reader = self._own, LabelReader(self._space)
        inputs = {name: table.column(column) for name, column in own.inputs.items()}
        label, key, group = (name and table.column(name) for name in (own.label, own.id, own.group))
        used = {*inputs.values(), label, key, group, *map(table.column, own.choices)}
        tags = {field_name(column): column for column in table.columns if column not in used}
        for number, row in enumerate(table.rows, 1):
            values, where = row.values, table.where(row)
            needed = (*inputs.values(), *([label] if self._space.kind == "many-of" else []))
            for column in (column for column in needed if column not in values):
                raise UserError(f"{where}: the field '{column}' is missing.")
            for column in filter(None, (key, group, "" if self._space.kind == "many-of" else label)):
                if values.get(column) in (None, ""):
                    raise UserError(f"{where}: '{column}' is empty.")
            name = _text(values[key]) if key else f"{split or 'row'}-{number}"
            if key and (first := self._seen.setdefault(name, (table, row)))[1] is not row:
                raise UserError(f"{where}: the id '{name}' is repeated from {first[0].where(first[1])}.")
            space, labels = (
                self._chosen(table, row) if own.choices else (self._space, reader.read(values[label], where))
            )
            if space.kind in ("one-of", "text") and not labels:
                raise UserError(f"{where}: '{label}' is empty.")
            yield Example(
                id=name,
                group=_text(values[group]) if group else name,
                inputs={field: _text(values[column]) for field, column in inputs.items()},
                space=space,
                labels=labels,
                tags={tag: _text(values.get(column)) for tag, column in tags.items()},
            )

    def _choices(self, table: Table, row: Row) -> list[str]:
        cells = [row.values.get(table.column(column)) for column in self._own.choices]
        if len(cells) > 1:
            return [_text(cell) for cell in cells]
        cell = cells[0].get("text") if isinstance(cells[0], dict) else cells[0]
        # Choices often hold commas, so a rarer separator wins where there is one.
        separator = next((s for s in "|\n;" if isinstance(cell, str) and s in cell and cell[0] != "["), None)
        return [part.strip() for part in str(cell).split(separator)] if separator else LabelReader.parts(cell)

    @cached_property
    def _first_number(self) -> int | None:
        tables = self._tables.values()
        rows = [(x.values.get(t.column(self._own.label)), self._choices(t, x)) for t in tables for x in t.rows]
        return choose_numbering([row for row in rows if row[0] not in (None, "")], str(self._path))

    def _chosen(self, table: Table, row: Row) -> tuple[LabelSpace, tuple[str, ...]]:
        choices, where, cell = self._choices(table, row), table.where(row), row.values[table.column(self._own.label)]
        distinct = list(dict.fromkeys(filter(None, choices)))
        if len(distinct) < 2:
            raise UserError(f"{where}: a row needs two or more different choices.")
        if self._first_number is None:
            names = {**dict(zip(ascii_lowercase, choices, strict=False)), **{LabelReader.key(x): x for x in distinct}}
        else:
            names = {str(n): choice for n, choice in enumerate(choices, self._first_number)}
        if not (right := cell if self._first_number is None and cell in distinct else names.get(LabelReader.key(cell))):
            raise unknown("label", str(cell), distinct, where=where)
        return LabelSpace(kind="choices", labels=tuple(Label(name=choice) for choice in distinct)), (right,)


def _column(table: Table, name: str) -> list[Any]:
    column = table.column(name)
    return [row.values.get(column) for row in table.rows]


def _text(cell: Any) -> str:
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)
