"""`run.json`, and the lines of the files beside it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Literal

from pydantic import ConfigDict

from bench_harness._api.data import Document, Example, Label, LabelSpace, Mention, Prediction, Span
from bench_harness._api.task import Card
from bench_harness._util.yaml import Record

FORMAT = 1


class Estimate(Record):
    """A value with its 95% interval."""

    value: float
    low: float | None = None
    high: float | None = None
    better: Literal["higher", "lower"] = "higher"


class RunRecord(Record):
    model_config = ConfigDict(extra="ignore", protected_namespaces=())

    format: int = FORMAT
    id: str
    name: str = ""
    created: str
    task: str
    split: str
    prompter: str = ""
    model: str
    shots: int = 0
    seed: int = 0
    trained: bool = False
    sample: bool = False
    limit: int | None = None
    examples: int
    groups: int
    metrics: dict[str, Estimate]
    per_label: dict[str, dict[str, float]] = {}
    threshold: float | None = None
    """The one that was used, where scores were cut at one."""
    counts: dict[str, int] = {}
    problems: dict[str, list[str]] = {}
    """What a file of predictions lacked, or had that could not be used."""
    options: dict[str, Any] = {}
    set_by_card: dict[str, Any] = {}
    set_by_user: dict[str, Any] = {}
    task_changes: tuple[str, ...] = ()
    """The task's options that are not at their defaults."""
    metric_names: tuple[str, ...]
    data_fingerprint: str
    system_fingerprint: str
    """Equal for runs that differ in nothing but task, data and seed."""
    model_facts: dict[str, Any] = {}
    training: dict[str, Any] = {}
    versions: dict[str, str] = {}
    timings: dict[str, float] = {}
    card: Card

    @property
    def system(self) -> str:
        """A short name for what was run."""
        if self.name:
            return self.name
        words = [self.model.rpartition("/")[2]]
        words += [self.prompter] if self.prompter and (self.prompter != "zero" or "family" in self.model_facts) else []
        words += [f"{self.shots}-shot"] if self.shots else []
        words += ["trained"] if self.trained and "family" in self.model_facts else []
        return " ".join(words)


def example_line(example: Example, *, tags: bool = False) -> dict[str, Any]:
    inputs = {name: _mention_json(v) if isinstance(v, Mention) else v for name, v in example.inputs.items()}
    line = {"id": example.id, "group": example.group, "inputs": inputs, "labels": example.labels}
    if example.space.kind == "choices":
        line["choices"] = example.space.names
    return {**line, "tags": example.tags} if tags and example.tags else line


def _mention_json(mention: Mention) -> dict[str, Any]:
    place = {"document": mention.document.id, "index": mention.index, "id": mention.span.id}
    return {"text": mention.text, "start": mention.start, "end": mention.end, **place}


def example_from(line: dict[str, Any], space: LabelSpace, documents: Mapping[str, Document]) -> Example:
    inputs = line["inputs"]
    for name, v in inputs.items():
        if isinstance(v, dict) and v.get("document") in documents:
            document = documents[v["document"]]
            inputs[name] = Mention(text=v["text"], start=v["start"], end=v["end"], document=document, index=v["index"])
    if "choices" in line:
        space = LabelSpace(kind="choices", labels=tuple(Label(name=name) for name in line["choices"]))
    labels, tags = tuple(line["labels"]), line.get("tags", {})
    return Example(id=line["id"], group=line["group"], inputs=inputs, space=space, labels=labels, tags=tags)


def document_line(document: Document) -> dict[str, Any]:
    line = {name: getattr(document, name) for name in ("id", "text", "offsets", "sentences", "tokens")}
    return {**line, "mentions": list(map(asdict, document.mentions))}


def document_from(line: dict[str, Any]) -> Document:
    return Document(
        id=line["id"],
        text=line["text"],
        offsets=tuple((start, end) for start, end in line["offsets"]),
        sentences=tuple(line["sentences"]),
        mentions=tuple(Span(**span) for span in line["mentions"]),
    )


def prediction_line(prediction: Prediction) -> dict[str, Any]:
    line: dict[str, Any] = {"id": prediction.id, "labels": prediction.labels}
    if prediction.scores is not None:
        line["scores"] = prediction.scores
    if prediction.valid != 1:
        line["valid"] = prediction.valid
    if prediction.off_list:
        line["off_list"] = prediction.off_list
    if prediction.parts:
        line["parts"] = prediction.parts
    return line


def prediction_from(line: dict[str, Any]) -> Prediction:
    return Prediction(**{**line, "labels": tuple(line["labels"]), "off_list": tuple(line.get("off_list", ()))})
