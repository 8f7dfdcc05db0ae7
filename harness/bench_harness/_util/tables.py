"""Rows from users' files: CSV, TSV, JSON, JSON Lines and Parquet. Cells stay as they were typed."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bench_harness._util.errors import UserError, import_extra, some, unknown
from bench_harness._util.yaml import read_text

MAX_BYTES = 2_000_000_000
MAX_FIELD = 1_000_000
LINES_ABOVE_HEADER = 20
SEPARATORS = ",;\t|"


class Row(NamedTuple):
    line: int
    values: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Table:
    source: str
    columns: Sequence[str]
    rows: Sequence[Row]
    unit: str = "line"
    """What `Row.line` counts."""

    @classmethod
    def of(cls, source: str, records: Iterable[tuple[int, Any]], *, unit: str = "row") -> "Table":
        """A table of numbered dictionaries."""
        rows, columns = [], {}
        for number, record in records:
            if not isinstance(record, dict):
                raise UserError(f"{source}, {unit} {number}: expected an object with named fields.")
            if any(isinstance(value, str) and len(value) > MAX_FIELD for value in record.values()):
                raise UserError(f"{source}, {unit} {number}: a field is past the limit of {MAX_FIELD:,} characters.")
            columns.update(record)
            rows.append(Row(number, record))
        return cls(source=source, columns=list(columns), rows=rows, unit=unit)

    def find(self, name: str) -> str | None:
        """The column of this name, in any letter case and spacing."""
        matches = [name] if name in self.columns else [column for column in self.columns if _key(column) == _key(name)]
        if len(matches) > 1:
            raise UserError(f"{self.source}: the columns {some(matches)} could each be '{name}'. Rename one.")
        return matches[0] if matches else None

    def column(self, name: str) -> str:
        """As `find`, but it must be there."""
        if (found := self.find(name)) is None:
            raise unknown("column", name, self.columns, where=self.source)
        return found

    def where(self, row: Row) -> str:
        return f"{self.source}, {self.unit} {row.line}"


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


def read_table(path: Path, *, expect: Sequence[str] = ()) -> Table:
    """Read a file by its suffix. In CSV, the header is the first row that has the most of the `expect`ed columns.

    In JSON, a number with a fraction stays text, as typed.
    """
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        table = _read_parquet(path)
    elif suffix in (".csv", ".tsv", ".txt"):
        table = _read_delimited(read_text(path, max_bytes=MAX_BYTES), path, expect)
    elif suffix in (".json", ".jsonl", ".jsonlines", ".ndjson"):
        table = _read_json(read_text(path, max_bytes=MAX_BYTES), path)
    else:
        raise UserError(f"{path}: cannot read '{suffix}' files. Save it as .csv, .tsv, .json, .jsonl or .parquet.")
    if not table.rows:
        raise UserError(f"{path} has no rows.")
    return table


def _read_parquet(path: Path) -> Table:
    parquet = import_extra("pyarrow.parquet", extra="parquet")
    try:
        file = parquet.ParquetFile(path)
        if sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)) > MAX_BYTES:
            raise UserError(f"{path} holds more than the limit of {MAX_BYTES:,} bytes.")
        return Table.of(str(path), enumerate(file.read().to_pylist(), 1))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read {path}: {error}") from error


def _read_json(text: str, path: Path) -> Table:
    decoder = json.JSONDecoder(parse_float=str)

    def values() -> Iterator[tuple[int, Any]]:
        line, at = 1, 0
        while start := _NOT_SPACE.search(text, at):
            line += text.count("\n", at, start.start())
            try:
                value, at = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                raise UserError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from error
            except (RecursionError, ValueError) as error:
                raise UserError(f"{path}, line {line}: a value is too long or too deeply nested.") from error
            yield line, value
            line += text.count("\n", start.start(), at)

    if re.match(r"\s*\[", text):
        items = (item for _, array in values() for item in (array if isinstance(array, list) else [array]))
        return Table.of(str(path), enumerate(items, 1), unit="item")
    return Table.of(str(path), values(), unit="line")


_NOT_SPACE = re.compile(r"\S")
_OPENING_QUOTE = re.compile(r'(?<![^\t\n])"(?:(?:[^"]|"")*+"(?![^\t\n]))?')
"""A quotation mark at the start of a TSV field, with the whole field if it wraps it."""


def _records(text: str, separator: str, path: Path, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with the line that it starts on."""
    csv.field_size_limit(MAX_FIELD)
    # Programs write TSV without quoting, so there a quotation mark that does not wrap its field is text.
    bare = separator == "\t" and any(field[0] == '"' for field in _OPENING_QUOTE.finditer(text))
    quoting: Any = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=strict, skipinitialspace=True, quoting=quoting)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        too_long = f"a field is past the limit of {MAX_FIELD:,} characters, or its quotation mark is never closed"
        cause = too_long if "limit" in str(error) else 'a quotation mark is not closed, or not doubled ("")'
        raise UserError(f"{path}, line {line}: {cause}.") from error


def _find_header(text: str, path: Path, expect: Sequence[str]) -> tuple[str, int]:
    """The separator and the line of the row that has the most expected names or, on a tie, the most cells."""
    wanted, candidates = set(map(_key, expect)), []
    for separator in SEPARATORS:
        for line, cells in islice(_records(text[:100_000], separator, path, strict=False), LINES_ABOVE_HEADER):
            names = set(map(_key, cells)) - {""}
            found = len(wanted & names)
            candidates.append(((found, -line, len(names)), separator, line))
    if not candidates:
        raise UserError(f"{path} is empty.")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _read_delimited(text: str, path: Path, expect: Sequence[str]) -> Table:
    if "\0" in text:
        raise UserError(f"{path}, line 1: the encoding is not UTF-8. Save the file as UTF-8.")
    separator, header_line = _find_header(text, path, expect)
    # What stands above the header is blanked, not cut, so that lines keep their numbers.
    records = _records("\n" * (header_line - 1) + text.split("\n", header_line - 1)[-1], separator, path)
    header = [cell.strip() for cell in next(records)[1]]
    while not header[-1]:
        header.pop()
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise UserError(f"{path}, line {header_line}: the column '{name}' appears {count} times.")
    rows = []
    for line, cells in records:
        if len(cells) != len(header) and (len(cells) < len(header) or "".join(cells[len(header) :]).strip()):
            raise UserError(
                f"{path}, line {line}: this row has {len(cells)} fields, and the header has {len(header)}. "
                f"Put quotation marks around text that holds {separator!r}."
            )
        rows.append(Row(line, dict(zip(header, map(str.strip, cells), strict=False))))
    return Table(source=str(path), columns=list(filter(None, header)), rows=rows)
