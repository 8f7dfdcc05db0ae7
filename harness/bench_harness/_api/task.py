"""The Task seam: examples, and the card that says everything else about them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench_harness._api.data import Example, Label, LabelKind, LabelSpace, Prediction
from bench_harness._util.downloads import Source
from bench_harness._util.errors import UserError, unknown
from bench_harness._util.yaml import Record


class Published(Record):
    """A row of a paper's table. Values are fractions."""

    system: str
    source: str
    split: str = "test"
    metrics: dict[str, float]
    caveat: str = ""


class Card(Record):
    """All that is known of a task before any data is read."""

    name: str
    summary: str = ""
    inputs: tuple[str, ...]
    kind: LabelKind
    labels: tuple[Label, ...] = ()
    splits: tuple[str, ...] = ("train", "dev", "test")
    fit: str = "train"
    """The data to fit on: a split, or `task/split`. `tune` and `shots` are named in the same way."""
    tune: str = "dev"
    shots: str = "train"
    hold_out_by: str = ""
    """A tag whose values are held out whole when the tuning data must come from `fit`. The group, if empty."""
    metrics: tuple[str, ...] = ()
    """The metrics to measure. Those usual for `kind`, if empty."""
    columns: tuple[str, ...] = ()
    """The numbers that leaderboards show. The last ranks the rows and chooses epochs."""
    wording: dict[str, str] = {}
    options: dict[str, dict[str, Any]] = {}
    """Options that apply with the prompter or model that the key names, or under `always`."""
    sources: dict[str, Source] = {}
    published: tuple[Published, ...] = ()

    @property
    def space(self) -> LabelSpace:
        return LabelSpace(kind=self.kind, labels=self.labels)

    @property
    def default_split(self) -> str:
        return next((split for split in ("test", "dev") if split in self.splits), self.splits[-1])

    @property
    def metric_names(self) -> tuple[str, ...]:
        return self.metrics or _USUAL[self.kind][0]

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.columns or _USUAL[self.kind][1]


_USUAL = {
    "binary": (("f1", "accuracy", "balanced-accuracy", "auc", "calibration", "valid"), ("precision", "recall", "f1")),
    "many-of": (("f1", "macro-f1", "exact-match", "valid"), ("precision", "recall", "f1")),
    "one-of": (("accuracy", "f1", "macro-f1", "calibration", "valid"), ("macro_f1", "accuracy")),
    "choices": (("accuracy", "valid"), ("accuracy",)),
    "text": (("exact-match", "token-f1", "valid"), ("token_f1", "exact_match")),
}


@dataclass(frozen=True, kw_only=True)
class Imported:
    """Predictions read from someone else's file."""

    predictions: Sequence[Prediction]
    problems: Mapping[str, Sequence[str]]
    """What was in the file and could not be used, by cause."""


Reader = Callable[[Path, Sequence[Example]], Imported]


class Task(ABC):
    card: Card

    @abstractmethod
    def examples(self, split: str) -> Iterable[Example]:
        """The examples of one of `card.splits`, in a fixed order."""

    def readers(self) -> Mapping[str, Reader]:
        """Readers of other people's prediction files, by name."""
        return {}


def read_split(task: Task, split: str) -> list[Example]:
    if split not in task.card.splits:
        raise unknown("split", split, task.card.splits, where=task.card.name)
    examples = list(task.examples(split))
    if not examples:
        raise UserError(f"{task.card.name} has no examples in its {split} split.")
    if len({example.id for example in examples}) < len(examples):
        raise UserError(f"{task.card.name} repeats an example's id in its {split} split.")
    return examples
