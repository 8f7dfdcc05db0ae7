"""Own data with an example in each row."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from typing_extensions import override

from bench_harness import Example, LabelReader, Row, Table, Task, UserError, read_table, some
from bench_tasks.own import CardOptions
from bench_tasks.own.card import OwnCard, cell_text, field_name, split_groups
from bench_tasks.own.choices import ChoiceGold
from bench_tasks.own.column import LabelColumn, Tables
from bench_tasks.own.files import WHOLE
from bench_tasks.own.hub import Dataset, read_dataset
from bench_tasks.own.labels import FixedGold, Gold, with_frequencies

_TEXT_ENDINGS = (".csv", ".tsv", ".json", ".jsonl", ".jsonlines", ".ndjson")
ENDINGS = (*_TEXT_ENDINGS, *(f"{ending}.gz" for ending in _TEXT_ENDINGS), ".parquet", ".xlsx", ".xlsm")
"""The files of a folder that are read. A `.txt` file there is more often a note than a table."""


class RowTask(Task):
    """All splits are read at once, since one reading of the label's column must hold for them all."""

    def __init__(self, own: OwnCard, path: Path, options: CardOptions) -> None:
        dataset = read_dataset(own, path.parent) if own.is_on_hub else _read_files(own, path)
        column = LabelColumn(own, dataset.tables)
        numbers = {LabelReader.key(name): number for number, name in enumerate(dataset.classes)}
        gold = ChoiceGold(own, column, str(path), numbers) if own.choices else FixedGold(own, column, str(path))
        maker = _ExampleMaker(own, dataset.tables)
        self._splits = {split: maker.examples(split, gold.of(split)) for split in dataset.tables}
        if WHOLE in self._splits:
            self._splits = _split(self._splits[WHOLE], options.split_seed, dataset.tables[WHOLE][0].source)
        self._remarks = [*dataset.remarks, *gold.remarks, *column.remarks, *maker.remarks()]

        counts = Counter(label for example in self._splits.get("train", ()) for label in example.labels)
        space = with_frequencies(gold.space, counts) if counts else gold.space
        card = own.as_card(space, own.inputs, self._splits)
        self.card = card.model_copy(update={"spellings": _spellings(gold.spellings, numbers)})

    @override
    def examples(self, split: str) -> Sequence[Example]:
        return self._splits[split]

    @override
    def remarks(self) -> Sequence[str]:
        return self._remarks


def _read_files(own: OwnCard, path: Path) -> Dataset:
    files = own.file_lists(path, ENDINGS)
    tables = {split: [read_table(file, expect=own.named_columns) for file in files[split]] for split in files}
    is_split_by_name = not isinstance(own.data, dict) and WHOLE not in files
    remarks = [
        f"{split.capitalize() or 'The data'} is read from {some(file.name for file in listed)}."
        for split, listed in files.items()
        if len(listed) > 1 or is_split_by_name
    ]
    return Dataset(tables, (), remarks)


def _split(examples: Sequence[Example], seed: int, source: str) -> dict[str, list[Example]]:
    chosen = split_groups((example.group for example in examples), seed, source)
    splits: dict[str, list[Example]] = {"train": [], "dev": [], "test": []}
    for example in examples:
        splits[chosen[example.group]].append(example)
    return splits


def _spellings(written: Mapping[str, Any], numbers: Mapping[str, int]) -> dict[str, Any]:
    """How the data writes each label, where that is not its name. A dataset with classes holds their numbers."""
    spellings = {name: numbers.get(LabelReader.key(spelling), spelling) for name, spelling in written.items()}
    if "" in spellings:  # A binary label is written as yes or no unless its spelling is known.
        return spellings
    return {name: spelling for name, spelling in spellings.items() if spelling != name}


class _ExampleMaker:
    """Makes the examples of one split after another, and holds their ids to be unique across all."""

    def __init__(self, own: OwnCard, tables: Tables) -> None:
        self._own = own
        self._tables = tables
        self._places: dict[str, tuple[Table, Row]] = {}
        self._empty_inputs: dict[str, list[str]] = {}

    def examples(self, split: str, golds: Iterator[Gold]) -> list[Example]:
        examples: list[Example] = []
        for table in self._tables[split]:
            examples += self._of_table(table, golds, prefix=split or "row", first_number=len(examples) + 1)
        return examples

    def remarks(self) -> Iterator[str]:
        for column, ids in self._empty_inputs.items():
            yield f"The input '{column}' is empty in {len(ids):,} rows: {some(ids, 3)}."

    def _of_table(self, table: Table, golds: Iterator[Gold], *, prefix: str, first_number: int) -> Iterator[Example]:
        own = self._own
        inputs = {name: table.column(column) for name, column in own.inputs.items()}
        id_column = table.column(own.id) if own.id else None
        group_column = table.column(own.group) if own.group else None
        label_column = table.find(own.label)
        used = {table.find(name) for column in own.named_columns for name in (column, column.partition(".")[0])}
        tags = {field_name(column): column for column in table.columns if column not in used}
        for number, (row, gold) in enumerate(zip(table.rows, golds, strict=False), first_number):
            values = row.values
            # Of many labels an empty cell names none, but a field that is left out may be a slip.
            if gold.labels == () and gold.space.kind == "many-of" and label_column not in values:
                raise UserError(f"{table.where(row)}: the field '{label_column}' is missing.")
            name = self._unique_id(table, row, id_column) if id_column else f"{prefix}-{number}"
            yield Example(
                id=name,
                group=_required(table, row, group_column) if group_column else name,
                inputs={field: self._input(table, row, column, name) for field, column in inputs.items()},
                space=gold.space,
                labels=gold.labels or (),
                tags={tag: cell_text(values.get(column)) for tag, column in tags.items()},
                labelled=gold.labels is not None,
                keys=gold.keys,
            )

    def _input(self, table: Table, row: Row, column: str, name: str) -> str:
        if column not in row.values:
            raise UserError(f"{table.where(row)}: the field '{column}' is missing.")
        text = cell_text(row.values[column])
        if not text:
            self._empty_inputs.setdefault(column, []).append(name)
        return text

    def _unique_id(self, table: Table, row: Row, column: str) -> str:
        name = _required(table, row, column)
        first_table, first_row = self._places.setdefault(name, (table, row))
        if first_row is not row:
            raise UserError(f"{table.where(row)}: the id '{name}' is repeated from {first_table.where(first_row)}.")
        return name


def _required(table: Table, row: Row, column: str) -> str:
    text = cell_text(row.values.get(column))
    if not text:
        raise UserError(f"{table.where(row)}: '{column}' is empty.")
    return text
