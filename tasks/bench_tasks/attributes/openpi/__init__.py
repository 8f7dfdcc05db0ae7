"""OpenPI (Tandon et al. 2020), as the attribute classification of Spiliopoulou et al. 2022."""

import html
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from typing_extensions import override

from bench_harness import Card, Context, Example, Item, Options, Prediction, Reader, Task, Writer, read_table, read_yaml
from bench_tasks.attributes.openpi.changes import (
    Change,
    by_entity,
    example_id,
    parse_change,
    read_outputs,
    write_outputs,
)
from bench_tasks.attributes.samples import most_frequent_label, sample_examples

HERE = Path(__file__).parent
Step = tuple[str, str, str, list[Change]]
"""A step's id, context, topic and changes."""


class InDomain(Task):
    """Which attributes of an entity a step changes. The group is the article."""

    def __init__(self, options: Options, context: Context) -> None:
        self.card = read_yaml(HERE / "card.yaml", Card)
        self._sample = context.sample

    @override
    def examples(self, split: str) -> Iterator[Example]:
        space = self.card.space
        if self._sample:
            yield from sample_examples(HERE, split, space, keep_unchanged=False)
            return
        training = list(self._training_steps())
        seen = {entity for *_, changes in training for entity in by_entity(changes, space)}
        steps = training if split == "train" else self._gold_steps(split)
        for step, context, topic, changes in steps:
            for entity, labels in by_entity(changes, space).items():
                yield Example(
                    id=example_id(step, entity),
                    group=step.partition("||")[0],
                    inputs={"context": context, "entity": entity},
                    space=space,
                    labels=labels,
                    tags={"topic": topic, "seen": "seen" if entity in seen else "unseen"},
                )

    @override
    def readers(self) -> Mapping[str, Reader]:
        return {"openpi": partial(read_outputs, space=self.card.space)}

    @override
    def writers(self) -> Mapping[str, Writer]:
        return {"openpi": write_outputs}

    @override
    def do_nothing(self, item: Item) -> Prediction:
        return most_frequent_label(item)

    def _lines(self, source: str) -> list[Mapping[str, Any]]:
        return [row.values for row in read_table(self.card.sources[source].fetch()).rows]

    def _gold_steps(self, split: str) -> Iterator[Step]:
        for line in self._lines(split):
            about = line["question_metadata"]
            changes = [Change(entity=x["entity"], attribute=x["attr"]) for x in line["answers_metadata"]]
            yield line["id"], f"{about['context']} {about['query']}", about["topic"], changes

    def _training_steps(self) -> Iterator[Step]:
        questions = {line["id"]: line["question"] for line in self._lines("train-questions")}
        topics = {line["id"]: line["question_metadata"]["topic"] for line in self._lines("train-metadata")}
        for line in self._lines("train-answers"):
            context = html.unescape(questions[line["id"]]).removesuffix(" Now, what happens?")
            yield line["id"], context, topics[line["id"]], list(filter(None, map(parse_change, line["answers"])))


class OutOfDomain(InDomain):
    """The same steps, with the attributes that training never sees."""

    def __init__(self, options: Options, context: Context) -> None:
        super().__init__(options, context)
        self.card = read_yaml(HERE / "ood.yaml", Card).model_copy(update={"sources": self.card.sources})
