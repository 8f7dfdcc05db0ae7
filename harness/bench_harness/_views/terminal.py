"""The console, and tables in which every cell is text."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.align import Align
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from bench_harness._store.records import Estimate
from bench_harness._util.text import printable
from bench_harness._views.numbers import amount, span

Parts = Iterator[RenderableType]
"""What a view gives: lines and tables, to be shown in order."""

SPAN_WIDTH = len("10.0–99.9")


def text(value: object, style: str = "") -> Text:
    """A value as text that the console takes for no markup or control sequence."""
    return value if isinstance(value, Text) else Text(printable(value), style=style)


def show(*parts: RenderableType) -> None:
    """Print to standard output."""
    console = Console(markup=False, emoji=False, highlight=False)
    for part in parts:
        console.print(text(part) if isinstance(part, str) else part)


def set_apart(blocks: Iterable[Iterable[RenderableType]]) -> Parts:
    """The parts of several views, with an empty line between views."""
    for index, block in enumerate(blocks):
        if index:
            yield ""
        yield from block


def brackets() -> tuple[str, str]:
    """What to put around a mention: brackets that texts seldom hold, if the output's encoding has them."""
    if (sys.stdout.encoding or "utf-8").lower().startswith("utf"):
        return "⟦", "⟧"
    return "[[", "]]"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> Table:
    """A table whose `left` columns hold words, and wrap. The others hold numbers, and do not."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, show_header=any(headers))

    def cell(column: int, value: object) -> Text | Align:
        # A column that is justified to the right would strip the padding that `estimate_cell` gives a value.
        return text(value) if column in left else Align.right(text(value))

    for column, header in enumerate(headers):
        made.add_column(cell(column, header), no_wrap=column not in left, overflow="fold")
    for row in rows:
        made.add_row(*(cell(column, value) for column, value in enumerate(row)))
    return made


def estimate_cell(estimate: Estimate | None, *, interval: bool = True) -> Text:
    """A value, padded so that those of a column line up whether or not each has an interval."""
    if estimate is None:
        return Text()
    cell = Text(amount(estimate.value, estimate.unit))
    if interval:
        cell.append(" " + span(estimate.low, estimate.high, estimate.unit).ljust(SPAN_WIDTH), "dim")
    return cell


def over_values(header: str) -> str:
    """The header of a column of values with intervals, padded to stand over the values."""
    return header.rjust(len("99.9")).ljust(len("99.9 ") + SPAN_WIDTH)
