"""Progress with time left, on standard error: a bar on a terminal, and an occasional line elsewhere."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BETWEEN_LINES = 30


@cache
def _display() -> "Progress":
    from rich import progress as columns
    from rich.console import Console

    return columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(bar_width=20),
        columns.TaskProgressColumn(),
        columns.TimeRemainingColumn(),
        columns.TextColumn("left {task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,
    )


class Bar:
    """`total`, `update`, `reset` and `close` are named as pooch expects them."""

    def __init__(self, title: str, total: float) -> None:
        self.title = title
        self.total = total
        self.done = 0.0
        self.note = ""
        self._started = self._shown = time.monotonic()
        self._start = 0.0  # The pace counts from the first update, which follows loading and holds what was cached.
        self._silent = os.environ.get("RANK", "0") != "0"
        self._row = None
        if sys.stderr.isatty() and not self._silent:
            _display().start()
            self._row = _display().add_task(title, total=total or None, note="")

    def update(self, amount: float) -> None:
        """Count this much more as done."""
        self.done += amount
        now = time.monotonic()
        if amount and not self._start:
            self._start = self.done
            self._started = self._shown = now
        if self._row is not None and now - self._shown > 0.1:
            _display().update(self._row, completed=self.done, total=self.total or None, note=self.note)
            self._shown = now
        elif now - self._shown > SECONDS_BETWEEN_LINES and self.total and self.done > self._start and not self._silent:
            pace = (now - self._started) / (self.done - self._start)
            left = timedelta(seconds=round(pace * max(0, self.total - self.done)))
            print(f"{self.title}: {self.done / self.total:.0%}, {left} left {self.note}".strip(), file=sys.stderr)
            self._shown = now

    def reset(self) -> None:
        """Count nothing as done."""
        self.done = 0

    def close(self) -> None:
        """Take the bar off the screen."""
        if self._row is not None:
            _display().remove_task(self._row)
            self._row = None
            if not _display().tasks:
                _display().stop()


@contextmanager
def progress(title: str, *, total: float = 0) -> Iterator[Bar]:
    """Show progress. Call `update(amount)` on the result, and set its `note` for a few words beside it."""
    bar = Bar(title, total)
    try:
        yield bar
    finally:
        bar.close()
