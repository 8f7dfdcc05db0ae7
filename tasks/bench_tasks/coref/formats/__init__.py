"""Coreference files. A file's suffix says whether it is CoNLL-U, a table such as JSON Lines, or CoNLL-2012."""

from collections.abc import Iterator
from pathlib import Path

from bench_harness import UserError
from bench_tasks.coref.formats import conll, corefud, json_lines
from bench_tasks.coref.formats.raw import Raw

JSON_SUFFIXES = (".jsonl", ".jsonlines", ".json", ".ndjson")
SPREADSHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
ENDINGS = ("conll", ".conllu", *JSON_SUFFIXES)
"""In a folder, the files whose names have these endings are read. The names in OntoNotes end in `_gold_conll`."""


def suffix_of(path: Path) -> str:
    """The suffix that gives a file's format, which is the last but one if the file is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_documents(path: Path) -> Iterator[Raw]:
    """The gold documents of a file, each of which must have its text."""
    for raw in _read(path, ("clusters",)):
        if not raw.tokens:
            raise UserError(f"{raw.where}: the document has no `sentences`.")
        raw.check_within(len(raw.tokens))
        yield raw


def read_response(path: Path) -> Iterator[Raw]:
    """A system's output, in which the text may be absent. In a folder, every coreference file is read."""
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file() and file.name.lower().endswith(ENDINGS))
    for file in files:
        for raw in _read(file, ("predicted_clusters", "clusters")):
            if not raw.labelled:
                raise UserError(f"{raw.where}: the document has no `predicted_clusters`, and no `clusters`.")
            yield raw


def _read(path: Path, cluster_keys: tuple[str, ...]) -> Iterator[Raw]:
    suffix = suffix_of(path)
    if suffix == ".conllu":
        return corefud.read(path)
    if suffix in (*JSON_SUFFIXES, ".parquet"):
        return json_lines.read(path, cluster_keys)
    return conll.read(path)
