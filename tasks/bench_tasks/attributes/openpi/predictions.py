"""Predictions of attributes, read from and written as OpenPI's sentences."""

from collections.abc import Sequence
from pathlib import Path

from bench_harness import Example, Imported, Prediction
from bench_tasks.attributes.openpi.changes import by_entity, example_id, parse_change, tidy_entity
from bench_tasks.openpi_files import read_answers, write_answers


def read_predictions(path: Path, examples: Sequence[Example]) -> Imported:
    """Give each entity the attributes that its step's sentences change. Only the gold entities are scored."""
    space = examples[0].space
    labels_by_id: dict[str, tuple[str, ...]] = {}
    steps = set()
    unparsed = []
    repeated = []
    for step, sentences in read_answers(path):
        if step in steps:
            repeated.append(step)
            continue
        steps.add(step)
        changes = []
        for sentence in sentences:
            if change := parse_change(sentence):
                changes.append(change)
            else:
                unparsed.append(sentence)
        for entity, labels in by_entity(changes, space).items():
            labels_by_id[example_id(step, entity)] = labels

    ids = {example_id(_step_of(example), tidy_entity(example.inputs["entity"])): example.id for example in examples}
    return Imported(
        predictions=[Prediction(id=ids[key], labels=labels) for key, labels in labels_by_id.items() if key in ids],
        problems={
            "sentences that do not parse": unparsed,
            "entities that no gold row has": [key for key in labels_by_id if key not in ids],
            "repeated steps, of which the first counts": repeated,
        },
    )


def write_predictions(path: Path, examples: Sequence[Example], predictions: Sequence[Prediction]) -> None:
    """Write a sentence for each predicted attribute. Its values are not predicted, so they are `unknown`."""
    steps: dict[str, list[str]] = {}
    for example, prediction in zip(examples, predictions, strict=True):
        entity = example.inputs["entity"] or "it"  # An entity that was only stop words has lost its name.
        sentences = [f"{label} of {entity} was unknown before and unknown afterwards" for label in prediction.labels]
        steps.setdefault(_step_of(example), []).extend(sentences)
    write_answers(path, steps.items())


def _step_of(example: Example) -> str:
    """The id of an example's step. In the sample, whose ids name no step, each scene stands for one."""
    return example.id.rpartition("||")[0] or example.group
