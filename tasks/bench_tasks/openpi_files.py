"""OpenPI's format for predictions, which `openpi`, `openpi-ood` and `openpi-open` all read and write.

It has a line of JSON for each step, with the step's `id` and, as `answers`, a sentence for each change.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bench_harness import UserError, read_table


def read_answers(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The id and the sentences of each line, in the file's order."""
    table = read_table(path)
    id_column = table.column("id")
    answers_column = table.column("answers")
    for row in table.rows:
        step = row.values.get(id_column)
        if step is None:
            raise UserError(f"{table.where(row)}: the step has no `id`.")
        sentences = row.values.get(answers_column)
        if not isinstance(sentences, list) or not all(isinstance(sentence, str) for sentence in sentences):
            raise UserError(f"{table.where(row)}: `answers` must be a list of sentences in JSON, which may be empty.")
        yield str(step), sentences


def write_answers(path: Path, steps: Iterable[tuple[str, Sequence[str]]]) -> None:
    """Write the id and the sentences of each step, as the official evaluator reads them."""
    lines = [json.dumps({"id": step, "answers": sentences}) + "\n" for step, sentences in steps]
    path.write_text("".join(lines), encoding="utf-8")
