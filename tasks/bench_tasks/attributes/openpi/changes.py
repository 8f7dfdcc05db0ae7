"""From OpenPI's free-text state changes to labels for each entity."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench_harness import Example, Imported, LabelSpace, Prediction, UserError, read_table

# NLTK's English list, which the paper used.
_STOP_WORDS = """a about above after again against ain all am an and any are aren as at be because been before being
below between both but by can couldn d did didn do does doesn doing don down during each few for from further had hadn
has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just ll m ma
me mightn more most mustn my myself needn no nor not now o of off on once only or other our ours ourselves out over own
re s same shan she should shouldn so some such t than that the their theirs them themselves then there these they this
those through to too under until up ve very was wasn we were weren what when where which while who whom why will with
won wouldn y you your yours yourself yourselves"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


class Change(NamedTuple):
    """That an attribute of an entity changed, whatever its values."""

    entity: str
    attribute: str


def parse_change(sentence: str) -> Change | None:
    """Read "ATTRIBUTE of ENTITY was ... before and ... afterwards"."""
    match = re.match(r"(.+?) of (.+?) (?:was|were) ", sentence)
    return Change(entity=match[2], attribute=match[1]) if match else None


def tidy_entity(entity: str) -> str:
    """An entity as the paper names it: tokenised, and without stop words."""
    tokens = re.sub(r"([,()$]|'s?(?=[\s,()]|$))", r" \1 ", entity).split()
    return " ".join(token for token in tokens if token not in STOP_WORDS)


def example_id(step: str, entity: str) -> str:
    """The id of the example about one entity at one step."""
    return f"{step}||{entity}"


@cache
def _classes(space: LabelSpace) -> dict[str, str]:
    return {name: label.name for label in space.labels for name in (label.name, *label.synonyms)}


def by_entity(changes: Iterable[Change], space: LabelSpace) -> dict[str, tuple[str, ...]]:
    """Each entity's labels, in the space's order. Changes of other attributes are left out."""
    classes = _classes(space)
    found: dict[str, set[str]] = {}
    for entity, attribute in changes:
        if attribute in classes:
            found.setdefault(tidy_entity(entity), set()).add(classes[attribute])
    return {entity: tuple(name for name in space.names if name in names) for entity, names in found.items()}


def _step_of(example: Example) -> str:
    """The sample's ids name no step, and each of its scenes is one."""
    return example.id.rpartition("||")[0] or example.group


def read_outputs(path: Path, examples: Sequence[Example], *, space: LabelSpace) -> Imported:
    """Read OpenPI's released output format: a line per step, with `id` and `answers`. Only gold entities are scored."""
    table = read_table(path)
    step_key = table.column("id")
    answers_key = table.column("answers")
    found: dict[str, tuple[str, ...]] = {}
    steps = set()
    unread = []
    repeated = []
    for row in table.rows:
        step = str(row.values.get(step_key))
        sentences = row.values.get(answers_key)
        if not isinstance(sentences, list):
            raise UserError(f"{table.where(row)}: `answers` must be a list of sentences.")
        if step in steps:
            repeated.append(step)
            continue
        steps.add(step)
        changes = [(sentence, parse_change(sentence)) for sentence in map(str, sentences)]
        unread += [sentence for sentence, change in changes if change is None]
        entities = by_entity((change for _, change in changes if change), space)
        found |= {example_id(step, entity): labels for entity, labels in entities.items()}
    ids = {example_id(_step_of(example), tidy_entity(example.inputs["entity"])): example.id for example in examples}
    return Imported(
        predictions=[Prediction(id=ids[key], labels=labels) for key, labels in found.items() if key in ids],
        problems={
            "sentences that do not parse": unread,
            "entities that no gold row has": [key for key in found if key not in ids],
            "repeated steps, of which the first counts": repeated,
        },
    )


def write_outputs(path: Path, examples: Sequence[Example], predictions: Sequence[Prediction]) -> None:
    """Write predictions in OpenPI's output format. They say which attributes change, so the values are `unknown`."""
    steps: dict[str, list[str]] = {}
    for example, prediction in zip(examples, predictions, strict=True):
        entity = example.inputs["entity"] or "it"  # An entity that was only stop words has lost its name.
        sentences = [f"{label} of {entity} was unknown before and unknown afterwards" for label in prediction.labels]
        steps.setdefault(_step_of(example), []).extend(sentences)
    lines = [json.dumps({"id": step, "answers": answers}) + "\n" for step, answers in steps.items()]
    path.write_text("".join(lines), encoding="utf-8")
