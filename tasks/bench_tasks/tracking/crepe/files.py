"""CREPE's files. Data and predictions share one format: procedures by id, whose steps are lists of records."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from bench_harness import UserError, read_text, some

UNCHANGED = "equally likely"
LABELS = (UNCHANGED, "less likely", "more likely")
MAX_BYTES = 100_000_000


class StepRecord(BaseModel):
    """A step's text, or a change that the step makes to an entity or an event."""

    type: str = "step"
    step: str = ""
    entity: str = ""
    attribute: str = ""
    event: str = ""
    change: str = ""


class Procedure(BaseModel):
    """A goal and its steps. Step 0 is a placeholder, and a step's first record is its text."""

    goal: str
    steps: list[Annotated[list[StepRecord], Field(min_length=1)]]

    def records(self, step: int, kind: str) -> list[StepRecord]:
        """A step's records of one type."""
        return [record for record in self.steps[step] if record.type == kind]

    @cached_property
    def events(self) -> list[str]:
        """The distinct events, in the order in which they first change."""
        records = [record for step in range(1, len(self.steps)) for record in self.records(step, "event")]
        return list(dict.fromkeys(record.event.strip() for record in records))

    def check_is(self, gold: "Procedure", *, where: str, split: str) -> None:
        """Refuse a procedure that is not the gold one of its id. Dev and test use the same ids."""
        if self.goal.strip() != gold.goal.strip():
            raise UserError(
                f"{where}: its goal is '{some([self.goal])}', and in {split} it is '{gold.goal}'. "
                "If the file is of another split, give --split."
            )
        if len(self.steps) != len(gold.steps):
            raise UserError(
                f"{where}: it has {len(self.steps)} steps, and in {split} it has {len(gold.steps)}, "
                "counting the placeholder at the start."
            )


def read_procedures(path: Path) -> dict[str, Procedure]:
    """The procedures of a file, by id."""
    try:
        return TypeAdapter(dict[str, Procedure]).validate_json(read_text(path, max_bytes=MAX_BYTES))
    except ValidationError as error:
        fault = error.errors()[0]
        place = some([".".join(map(str, fault["loc"])) or "the top"])
        raise UserError(f"{path} is not in CREPE's format, at {place}: {fault['msg']}.") from error


def predicted_changes(
    name: str, procedure: Procedure, events: Sequence[str], problems: dict[str, list[str]]
) -> dict[tuple[int, int], str]:
    """The label for each step and event, both counted from 1. Whatever is doubtful is added to `problems`."""
    labels = {}
    for step in range(1, len(procedure.steps)):
        said = {}
        for record in procedure.records(step, "predicted_event"):
            event = record.event.strip()
            where = f"procedure {name}, step {step}: {event}"
            if event not in events:
                problems["events that the procedure lacks, which are left out"].append(where)
            elif event in said:
                problems["repeated events, of which the first counts"].append(where)
            else:
                said[event] = _label(record.change, where, problems)
        for number, event in enumerate(events, 1):
            labels[step, number] = said.get(event, UNCHANGED)
    return labels


def _label(change: str, where: str, problems: dict[str, list[str]]) -> str:
    """The label that a predicted `change` stands for.

    The official evaluator reads all but exactly `less likely` as `more likely`. Here only text that is no label is.
    """
    label = " ".join(change.lower().split())
    if label not in LABELS:
        problems["changes that are no label, which count as more likely, as in the official evaluator"].append(where)
        return "more likely"
    if label != "more likely" and change != "less likely":
        cause = "labels that are read as written, though the official evaluator takes them for more likely"
        problems[cause].append(where)
    return label
