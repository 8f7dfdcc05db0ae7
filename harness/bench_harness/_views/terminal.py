"""The console, and tables in which every cell is text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from bench_harness._store.records import Estimate
from bench_harness._util.text import printable
from bench_harness._views.numbers import percent, span


def text(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(printable(value), style=style)


def show(*parts: RenderableType) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    for part in parts:
        console.print(text(part) if isinstance(part, str) else part)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, left: Sequence[int] = (0,)) -> Table:
    """The `left` columns hold words, and wrap. The others hold numbers, and do not."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, show_header=any(headers))
    for n, header in enumerate(headers):
        made.add_column(text(header), justify="left" if n in left else "right", no_wrap=n not in left, overflow="fold")
    for row in rows:
        made.add_row(*map(text, row))
    return made


def estimate_cell(estimate: Estimate | None, *, interval: bool = True) -> Text:
    """Values line up, with or without an interval beside them."""
    if estimate is None:
        return Text()
    return Text.assemble(
        percent(estimate.value), (f" {span(estimate.low, estimate.high):9}" if interval else "", "dim")
    )
