"""A user's card, and what both kinds of own task do with it."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from bench_harness import Card, Label, LabelKind, LabelSpace, Published, Record, UserError, seeded

SPLITS = {"train": "train", "dev": "dev", "validation": "dev", "valid": "dev", "val": "dev", "test": "test"}
HELD_OUT = 0.15
"""The share of a single file's groups that goes to dev, and again to test."""


class OwnCard(Record):
    format: Literal["1"] = "1"
    name: str
    summary: str = ""
    data: str | dict[str, str]
    subset: str | None = None
    inputs: dict[str, str] = {}
    """Each input's name, and its column."""
    label: str = ""
    kind: LabelKind | None = None
    labels: tuple[Label, ...] = ()
    choices: tuple[str, ...] = ()
    id: str = ""
    group: str = ""
    prompt: str = ""
    metrics: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    wording: dict[str, str] = {}
    options: dict[str, dict[str, Any]] = {}
    published: tuple[Published, ...] = ()

    @field_validator("inputs", mode="before")
    @classmethod
    def _name_inputs(cls, value: Any) -> Any:
        columns = [word.strip() for word in value.split(",")] if isinstance(value, str) else value
        if not isinstance(columns, list):
            return value
        named = {field_name(str(column)): column for column in columns}
        if len(named) < len(columns):
            raise ValueError("two inputs would have the same name. Name them, as in {first: COLUMN, second: COLUMN}")
        return named

    @field_validator("choices", "metrics", "columns", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return [word.strip() for word in value.split(",")] if isinstance(value, str) else value

    @field_validator("labels", mode="before")
    @classmethod
    def _as_labels(cls, value: Any) -> Any:
        return (
            [{"name": x} if isinstance(x, str) else x for x in cls._listed(value)]
            if not isinstance(value, dict)
            else value
        )

    @field_validator("data")
    @classmethod
    def _usual_splits(cls, value: str | dict[str, str]) -> str | dict[str, str]:
        if isinstance(value, str):
            return value
        named = {SPLITS.get(split.lower(), ""): file for split, file in value.items()}
        if "" in named or not 0 < len(named) == len(value):
            raise ValueError(f"the splits are train, dev and test, each at most once, and not: {', '.join(value)}")
        return {split: named[split] for split in ("train", "dev", "test") if split in named}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.inputs) != bool(self.label):
            raise ValueError(f"the key '{'label' if self.inputs else 'inputs'}' is missing")
        if field_name(self.label) in map(field_name, self.inputs.values()):
            raise ValueError(f"the label's column, '{self.label}', is among the inputs, which gives the answer away")
        if (self.kind == "choices") != bool(self.choices) and (self.kind or not self.choices):
            raise ValueError("`kind: choices` and the key 'choices' go together")
        if len({label.name.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("a label is listed twice")
        for name in self.inputs:
            if not name.isidentifier():
                raise ValueError(f"the input's name '{name}' must be letters, digits and underscores")
        return self

    def as_card(self, space: LabelSpace, inputs: Iterable[str], splits: Iterable[str]) -> Card:
        same = {key: getattr(self, key) for key in ("name", "summary", "metrics", "columns", "options", "published")}
        wording = {**self.wording, **({"template": self.prompt} if self.prompt else {})}
        return Card(
            inputs=tuple(inputs), kind=space.kind, labels=space.labels, splits=tuple(splits), wording=wording, **same
        )

    def files(self, card_path: Path) -> Mapping[str, Path]:
        """Each split's file. A single file is under the empty name."""
        named = {"": self.data} if isinstance(self.data, str) else self.data
        return {split: card_path.parent / Path(file).expanduser() for split, file in named.items()}


def field_name(column: str) -> str:
    """`Review text` is `review_text` in prompts and slices."""
    name = re.sub(r"\W+", "_", column.strip()).strip("_").casefold()
    return name if name.isidentifier() else f"_{name}"


def split_groups(groups: Iterable[str], seed: int, source: str) -> dict[str, str]:
    """The split of each group of a single file."""
    order = sorted(set(groups))
    if len(order) < 3:
        raise UserError(
            f"{source} has {len(order)} groups: too few to split. To score it all, write data: {{test: FILE}}."
        )
    seeded(seed, "split").shuffle(order)
    held = max(1, round(HELD_OUT * len(order)))
    return {group: "test" if n < held else "dev" if n < 2 * held else "train" for n, group in enumerate(order)}
