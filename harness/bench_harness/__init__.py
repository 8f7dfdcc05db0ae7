"""The public face of the harness. Every name here is a promise; the modules behind it are private."""

import importlib
from typing import TYPE_CHECKING, Any

from bench_harness._api.data import Document, Example, Item, Label, LabelKind, LabelSpace, Mention, Prediction, Span
from bench_harness._api.hooks import Component, hookimpl
from bench_harness._api.model import Model, Processes, Training
from bench_harness._api.options import Options, option
from bench_harness._api.prompter import Prompter, Reading, Shots, no_shots
from bench_harness._api.queries import (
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
from bench_harness._api.slicer import Slice, Slicer, SliceScore
from bench_harness._api.task import Card, Imported, Published, Reader, Task
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._store.records import Estimate, RunRecord
from bench_harness._store.runs import Run, list_runs, load_run
from bench_harness._util.downloads import Source
from bench_harness._util.errors import UserError, import_extra, log, some, unknown
from bench_harness._util.hashing import digest, digest_folder, seeded
from bench_harness._util.progress import progress
from bench_harness._util.yaml import Record, read_text, read_yaml

if TYPE_CHECKING:
    from bench_harness._analysis.comparing import Comparison, compare
    from bench_harness._analysis.leaderboard import Leaderboard, leaderboard
    from bench_harness._analysis.mistakes import Mistake, mistakes
    from bench_harness._analysis.slicing import Slicing, slices
    from bench_harness._api.label_reader import LabelReader
    from bench_harness._api.metric import Array, CountMetric, Metric, Outcomes, ratio
    from bench_harness._engine.run import run
    from bench_harness._util.tables import Row, Table, read_table
    from bench_harness._views.report.build import report
    from bench_harness._workflows.prompts import prompts
    from bench_harness._workflows.scoring import score
    from bench_harness._workflows.sweep import SweepResult, sweep

# These wait until they are used, so that help and listings start without NumPy.
_LAZY = {
    "_analysis.comparing": ("Comparison", "compare"),
    "_analysis.leaderboard": ("Leaderboard", "leaderboard"),
    "_api.metric": ("Array", "CountMetric", "Metric", "Outcomes", "ratio"),
    "_analysis.mistakes": ("Mistake", "mistakes"),
    "_workflows.prompts": ("prompts",),
    "_views.report.build": ("report",),
    "_engine.run": ("run",),
    "_workflows.scoring": ("score",),
    "_analysis.slicing": ("Slicing", "slices"),
    "_workflows.sweep": ("SweepResult", "sweep"),
    "_util.tables": ("Row", "Table", "read_table"),
    "_api.label_reader": ("LabelReader",),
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
