"""What `bench data` shows of a task."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from bench_harness._api.data import documents_of
from bench_harness._engine.task_data import TaskData
from bench_harness._store.lines import document_line, example_line
from bench_harness._util.errors import log, some


def statistics(data: TaskData, split: str | None) -> dict[str, Any]:
    """Counts for one split or for all. Warns of groups, and of inputs, that splits share."""
    card, counts, groups, texts = data.card, {}, {}, {}
    for name in [split] if split else card.splits:
        examples = data.read(name)
        groups[name] = {example.group for example in examples}
        texts[name] = {hash(example.item.text) for example in examples}
        labels = Counter(label for example in examples for label in example.labels)
        counts[name] = {
            "examples": len(examples),
            "groups": len(groups[name]),
            "positives": labels.total(),
            "unlabelled": sum(not example.labels for example in examples),
            "labels": {label: labels[label] for label in card.space.names},
        }
    for first, second in combinations(groups, 2):
        if shared := sorted(groups[first] & groups[second]):
            log.warning(
                "%s and %s share %d groups, which flatters scores: %s", first, second, len(shared), some(shared)
            )
        if repeated := len(texts[first] & texts[second]):
            log.info("%d inputs of %s are in %s too", repeated, second, first)
    first_example = example_line(data.read(next(iter(counts)))[0], tags=True)
    return {"task": card.name, "kind": card.kind, "inputs": card.inputs, "splits": counts, "first": first_example}


def export_lines(data: TaskData, split: str | None, *, documents: bool) -> Iterator[dict[str, Any]]:
    examples = data.read(split or data.card.default_split)
    return map(document_line, documents_of(examples)) if documents else map(example_line, examples)
