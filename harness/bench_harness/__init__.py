"""The public face of the harness. Every name here is a promise; the modules behind it are private."""

import importlib
from typing import TYPE_CHECKING, Any

from bench_harness._context import Context
from bench_harness._data import Document, Example, Item, Label, LabelKind, LabelSpace, Mention, Prediction, Span
from bench_harness._downloads import Source
from bench_harness._errors import UserError, import_extra, log, some, unknown
from bench_harness._hashing import digest, digest_folder, seeded
from bench_harness._hooks import Component, hookimpl
from bench_harness._model import Model, Processes, Training
from bench_harness._options import Options, option
from bench_harness._progress import progress
from bench_harness._prompter import Prompter, Reading, Shots, no_shots
from bench_harness._queries import (
    BLANK,
    LOG_ZERO,
    Answer,
    Choice,
    Choose,
    Classify,
    Embed,
    Generate,
    Lesson,
    Prompt,
    Query,
    Segment,
    Shot,
)
from bench_harness._records import Estimate, RunRecord
from bench_harness._registry import Registry
from bench_harness._slicer import Slice, Slicer, SliceScore
from bench_harness._store import Run, list_runs, load_run
from bench_harness._task import Card, Imported, Published, Reader, Task
from bench_harness._yaml import Record, read_text, read_yaml

if TYPE_CHECKING:
    from bench_harness._comparing import Comparison, compare
    from bench_harness._leaderboard import Leaderboard, leaderboard
    from bench_harness._metric import Array, CountMetric, Metric, Outcomes, ratio
    from bench_harness._mistakes import Mistake, mistakes
    from bench_harness._prompts import prompts
    from bench_harness._report import report
    from bench_harness._runner import run
    from bench_harness._scoring import score
    from bench_harness._slicing import Slicing, slices
    from bench_harness._sweep import SweepResult, sweep
    from bench_harness._tables import Row, Table, read_table
    from bench_harness._values import LabelReader

# These wait until they are used, so that help and listings start without NumPy.
_LAZY = {
    "_comparing": ("Comparison", "compare"),
    "_leaderboard": ("Leaderboard", "leaderboard"),
    "_metric": ("Array", "CountMetric", "Metric", "Outcomes", "ratio"),
    "_mistakes": ("Mistake", "mistakes"),
    "_prompts": ("prompts",),
    "_report": ("report",),
    "_runner": ("run",),
    "_scoring": ("score",),
    "_slicing": ("Slicing", "slices"),
    "_sweep": ("SweepResult", "sweep"),
    "_tables": ("Row", "Table", "read_table"),
    "_values": ("LabelReader",),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# fmt: off
__all__ = [
    "BLANK", "LOG_ZERO", "Answer", "Array", "Card", "Choice", "Choose", "Classify", "Comparison", "Component",
    "Context", "CountMetric", "Document", "Embed", "Estimate", "Example", "Generate", "Imported", "Item", "Label",
    "LabelKind", "LabelReader", "LabelSpace", "Leaderboard", "Lesson", "Mention", "Metric", "Mistake", "Model",
    "Options", "Outcomes", "Prediction", "Processes", "Prompt", "Prompter", "Published", "Query", "Reader", "Reading",
    "Record", "Registry", "Row", "Run", "RunRecord", "Segment", "Shot", "Shots", "Slice", "SliceScore", "Slicer",
    "Slicing", "Source", "Span", "SweepResult", "Table", "Task", "Training", "UserError", "compare", "digest",
    "digest_folder", "hookimpl", "import_extra", "leaderboard", "list_runs", "load_run", "log", "mistakes", "no_shots",
    "option", "progress", "prompts", "ratio", "read_table", "read_text", "read_yaml", "report", "run", "score",
    "seeded", "slices", "some", "sweep", "unknown",
]
# fmt: on
