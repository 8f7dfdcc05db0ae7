"""The made-up samples of the entity-state tasks."""

from collections.abc import Iterator
from pathlib import Path

from bench_harness import Example, LabelSpace, Record, read_yaml


class Scene(Record):
    context: str
    changes: dict[str, tuple[str, ...]]


class Sample(Record):
    train: tuple[Scene, ...]
    dev: tuple[Scene, ...]
    test: tuple[Scene, ...]


def sample_examples(folder: Path, split: str, space: LabelSpace, *, keep_unchanged: bool) -> Iterator[Example]:
    for number, scene in enumerate(getattr(read_yaml(folder / "sample.yaml", Sample), split)):
        for entity, changes in scene.changes.items():
            labels = tuple(name for name in space.names if name in changes)
            if labels or keep_unchanged:
                group, inputs = f"sample-{split}-{number}", {"context": scene.context, "entity": entity}
                yield Example(id=f"{group}-{entity}", group=group, inputs=inputs, space=space, labels=labels)
