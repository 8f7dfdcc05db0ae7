"""OpenPI as its authors set it (Tandon et al. 2020): write every change of state that a step causes."""

import html
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from typing_extensions import override

from bench_harness import (
    Card,
    Context,
    Example,
    Imported,
    Item,
    Options,
    Prediction,
    Reader,
    Record,
    Task,
    UserError,
    Writer,
    read_table,
    read_yaml,
)

HERE = Path(__file__).parent

_Article = dict[str, tuple[str, ...]]
"""Each step, with its changes."""


class _Sample(Record):
    train: tuple[_Article, ...]
    dev: tuple[_Article, ...]
    test: tuple[_Article, ...]


class OpenVocabulary(Task):
    """An example is a step with those before it, and its group is its article. Its structure lists the changes."""

    def __init__(self, options: Options, context: Context) -> None:
        self.card = read_yaml(HERE / "card.yaml", Card)
        self._sample = context.sample

    @override
    def examples(self, split: str) -> Iterator[Example]:
        if self._sample:
            yield from self._sample_examples(split)
            return
        questions = read_table(self.card.sources[f"{split}-questions"].fetch())
        answers = read_table(self.card.sources[f"{split}-answers"].fetch())
        changes = {row.values["id"]: row.values["answers"] for row in answers.rows}
        for row in questions.rows:
            step = row.values["id"]  # Released predictions keep the HTML escapes in ids.
            context = html.unescape(row.values["question"]).removesuffix("Now, what happens?").strip()
            yield self._example(step, context, changes[step])

    @override
    def readers(self) -> Mapping[str, Reader]:
        return {"openpi": read_predictions}

    @override
    def writers(self) -> Mapping[str, Writer]:
        return {"openpi": write_predictions}

    @override
    def do_nothing(self, item: Item) -> Prediction:
        return Prediction(id=item.id, labels=(), structure=[])

    def _sample_examples(self, split: str) -> Iterator[Example]:
        for number, article in enumerate(getattr(read_yaml(HERE / "sample.yaml", _Sample), split)):
            so_far = []
            for step, changes in article.items():
                so_far.append(step)
                yield self._example(f"sample-{split}-{number}||{len(so_far)}", " ".join(so_far), changes)

    def _example(self, step: str, context: str, changes: Sequence[str]) -> Example:
        article = step.partition("||")[0]
        inputs = {"context": context}
        return Example(id=step, group=article, inputs=inputs, space=self.card.space, structure=list(changes))


def read_predictions(path: Path, examples: Sequence[Example]) -> Imported:
    """Read OpenPI's own format: a line of JSON for each step, with its `id` and its `answers`."""
    table = read_table(path)
    id_column = table.column("id")
    answers_column = table.column("answers")
    predictions = []
    for row in table.rows:
        changes = row.values.get(answers_column)
        if not isinstance(changes, list) or not all(isinstance(change, str) for change in changes):
            raise UserError(f"{table.where(row)}: `answers` must be a JSON list of sentences, which may be empty.")
        predictions.append(Prediction(id=str(row.values.get(id_column)), labels=(), structure=changes))
    return Imported(predictions=predictions, problems={})


def write_predictions(path: Path, examples: Sequence[Example], predictions: Sequence[Prediction]) -> None:
    """Write the file that the official evaluator reads."""
    lines = [json.dumps({"id": prediction.id, "answers": prediction.structure or []}) for prediction in predictions]
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
