"""Progress with time left, on standard error: a bar on a terminal, and an occasional line elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

from bench_harness._util.errors import is_first_process
from bench_harness._util.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BETWEEN_FRAMES = 0.1
SECONDS_TO_FIRST_LINE = 5
SECONDS_BETWEEN_LINES = 30
"""Off a terminal, the wait for the next line doubles until it is this long."""


@cache
def _display() -> "Progress":
    from rich import progress as columns
    from rich.console import Console

    return columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(bar_width=20),
        columns.TextColumn("{task.fields[state]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


class Bar:
    """The progress of one piece of work. `total`, `update`, `reset` and `close` are named as pooch expects them."""

    def __init__(self, title: str, total: float) -> None:
        self.title = printable(title)
        self.total = total
        self.note = ""
        self.reset()
        self._shown = time.monotonic()
        self._wait: float = min(SECONDS_TO_FIRST_LINE, SECONDS_BETWEEN_LINES)
        self._is_silent = not is_first_process()
        self._row = None
        if sys.stderr.isatty() and not self._is_silent:
            self._wait = SECONDS_BETWEEN_FRAMES
            _display().start()
            self._row = _display().add_task(self.title, total=total or None, state="")

    def reset(self) -> None:
        """Count nothing as done."""
        self.done = 0.0
        self._started: float | None = None
        self._timed = 0.0

    def update(self, amount: float, *, cached: bool = False) -> None:
        """Count this much more as done. What was `cached` took no work, so it says nothing of the pace."""
        self.done += amount
        now = time.monotonic()
        if amount and not cached:
            if self._started is None:  # The first piece of work may have had to wait for a model to load.
                self._started = now
            else:
                self._timed += amount
        if now - self._shown >= self._wait and not self._is_silent:
            self._show(now)

    def _show(self, now: float) -> None:
        self._shown = now
        if self._row is not None:
            _display().update(self._row, completed=self.done, total=self.total or None, state=self._state(now))
        else:
            print(f"{self.title}: {self._state(now)}", file=sys.stderr, flush=True)
            self._wait = min(2 * self._wait, SECONDS_BETWEEN_LINES)

    def _state(self, now: float) -> str:
        words = f"{self.done / self.total:.0%}" if self.total else f"{self.done:,.0f} done"
        if self.total and self._timed and self._started is not None:
            pace = (now - self._started) / self._timed
            words += f", {timedelta(seconds=round(pace * max(0, self.total - self.done)))} left"
        return f"{words} {self.note}".strip()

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
