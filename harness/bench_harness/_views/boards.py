"""Leaderboards as terminal tables, Markdown, LaTeX and CSV."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import RenderableType

from bench_harness._analysis.leaderboard import Leaderboard, Standing
from bench_harness._store.records import Estimate
from bench_harness._util.text import as_csv, latex, markdown
from bench_harness._views.numbers import percent, title_of, with_interval
from bench_harness._views.terminal import estimate_cell, table, text


@dataclass(frozen=True)
class Sheet:
    """One table, whatever it is written in."""

    title: str
    headers: list[str]
    ranking: list[bool]
    """For each header, whether rows are ranked by it."""
    rows: list[tuple[str, str, list[Estimate | None]]]
    """Rank, system and scores."""
    notes: list[str]


def sheets(boards: Sequence[Leaderboard], *, side_by_side: bool) -> list[Sheet]:
    """Side by side, each task's first board is a group of columns."""
    firsts = list({board.task: board for board in reversed(boards)}.values())[::-1] if side_by_side else []
    return [_sheet(group) for group in [firsts, *([board] for board in boards if board not in firsts)] if group]


def _sheet(boards: Sequence[Leaderboard]) -> Sheet:
    shown = [(board, name) for board in boards for name in (board.columns if len(boards) < 3 else [board.sort])]
    systems: dict[tuple[str, str], dict[str, Standing]] = {}
    for board in boards:
        for row in board.rows:
            systems.setdefault((row.system, row.origin), {})[board.task] = row
    notes: dict[str, int] = {}
    rows = []
    for (system, origin), by_task in systems.items():
        first = by_task.get(boards[0].task)
        rank = f"{first.rank}{'=' * first.tied}" if first and first.rank else "pub" * (origin == "published")
        marks = dict.fromkeys(notes.setdefault(x.note, len(notes) + 1) for x in by_task.values() if x.note)
        label = system + " *" * (origin == "project") + "".join(f" [{mark}]" for mark in marks)
        if first and first.spread is not None:
            label += f" ({len(first.runs)} seeds, SD {percent(first.spread)})"
        cells = [by_task[board.task].metrics.get(name) if board.task in by_task else None for board, name in shown]
        rows.append((rank, label, cells))
    standings = [row for board in boards for row in board.rows]
    sources = dict.fromkeys(row.source for row in standings if row.source)
    legend = {
        "Percentages, with 95% intervals.": True,
        "=: cannot be told from the best (paired test, Holm's correction).": any(x.tied for x in boards[0].rows),
        "*: measured by the bench project.": any(row.origin == "project" for row in standings),
        f"pub: published, and not ranked ({'; '.join(sources)}).": bool(sources),
    }
    return Sheet(
        title="; ".join(map(_title, boards)),
        headers=[f"{b.task} " * (len(boards) > 1 and name == b.sort) + title_of(name) for b, name in shown],
        ranking=[name == board.sort for board, name in shown],
        rows=rows,
        notes=[*(line for line, applies in legend.items() if applies), *(f"[{n}] {x}" for x, n in notes.items())],
    )


def _title(board: Leaderboard) -> str:
    count = f", {board.examples:,} examples" if board.examples else ""
    return f"{board.task} {board.split}{count}{f' ({board.subset})' if board.subset else ''}"


def in_terminal(sheet: Sheet) -> Iterator[RenderableType]:
    """Three intervals fit in 80 columns. With more columns, only those that rank have theirs."""
    columns = zip(*(cells for *_, cells in sheet.rows), strict=True)
    has_any = [any(x and x.low is not None for x in column) for column in columns]
    wide = [has and (ranks or len(sheet.headers) <= 3) for has, ranks in zip(has_any, sheet.ranking, strict=True)]
    rows = [
        [
            rank,
            text(label, "italic" * (rank == "pub")),
            *(estimate_cell(x, interval=w) for x, w in zip(cells, wide, strict=True)),
        ]
        for rank, label, cells in sheet.rows
    ]
    headers = [f"{header:>4}".ljust(14) if w else header for header, w in zip(sheet.headers, wide, strict=True)]
    yield text(sheet.title, "bold")
    yield table(["#", "system", *headers], rows, left=(1,))
    yield from (text(note, "dim") for note in sheet.notes)


def _cells(sheet: Sheet, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [[rank, label, *map(with_interval, cells)] for rank, label, cells in sheet.rows]
    return [list(map(escape, row)) for row in (["rank", "system", *sheet.headers], *rows)]


def in_markdown(sheet: Sheet) -> str:
    header, *rows = _cells(sheet, markdown)
    lines = [f"| {' | '.join(row)} |" for row in (header, ["--:", ":--", *["--:"] * len(sheet.headers)], *rows)]
    return "\n".join([f"**{markdown(sheet.title)}**", "", *lines, "", "  \n".join(map(markdown, sheet.notes)), ""])


def in_latex(sheet: Sheet) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(sheet, latex))
    tabular = [rf"\begin{{tabular}}{{rl{'r' * len(sheet.headers)}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    caption = rf"\caption{{{latex(sheet.title + '. ' + ' '.join(sheet.notes))}}}"
    return "\n".join([r"\begin{table}", r"\centering", *tabular, r"\end{tabular}", caption, r"\end{table}", ""])


def in_csv(boards: Sequence[Leaderboard]) -> str:
    """A row for each system and board. Values are fractions."""
    names = list(dict.fromkeys(name for board in boards for name in board.columns))
    numbers = [name + end for name in names for end in ("", "_low", "_high")]
    rows: list[list[object]] = [
        ["task", "split", "subset", "rank", "tied", "system", "origin", *numbers, "runs", "note"]
    ]
    for board in boards:
        for row in board.rows:
            values = [getattr(row.metrics.get(name), part, None) for name in names for part in ("value", "low", "high")]
            place = [board.task, board.split, board.subset, row.rank, row.tied]
            rows.append([*place, row.system, row.origin, *values, " ".join(row.runs), row.note])
    return as_csv(rows)
