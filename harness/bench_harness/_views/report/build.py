"""One HTML file about some runs: leaderboards, charts and an example browser."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from bench_harness._analysis.definitions import by_definition
from bench_harness._analysis.leaderboard import leaderboard
from bench_harness._plugins.registry import Registry
from bench_harness._stats.averages import system_names
from bench_harness._store.runs import Run, load_run
from bench_harness._util.errors import UserError
from bench_harness._views.boards import sheets
from bench_harness._views.charts import Chart, chart_style
from bench_harness._views.numbers import amount, span
from bench_harness._views.report.browser import browser_data
from bench_harness._views.report.figures import draw


def report(
    *runs: str | Path | Run,
    out: str | Path,
    by: Sequence[str] = (),
    charts: str | Path | None = None,
    registry: Registry | None = None,
) -> Path:
    """Write the report, as `bench report` does, and return its path.

    Args:
        runs: Runs, or what `load_run` takes. Those that can be compared with each other share a section.
        out: The HTML file to write.
        by: Slicings to chart besides those that need not be asked for.
        charts: A folder that also gets each chart as SVG and PDF.
        registry: Where slicers and metrics are looked up.
    """
    out = Path(out)
    if not runs or out.suffix.lower() not in (".html", ".htm"):
        raise UserError("a report needs at least one run, and a file name that ends in .html.")
    registry = registry or Registry()
    folder = Path(charts) if charts else None
    distinct = {run.id: run for run in map(load_run, runs)}
    sets = _comparable_sets(list(distinct.values()), registry)
    sections = [_section(members, by, registry, folder, number) for number, members in enumerate(sets, 1)]

    environment = Environment(loader=PackageLoader("bench_harness._views", "report"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("page.html").render(sections=sections, amount=amount, span=span)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(page, encoding="utf-8", errors="backslashreplace")
    return out


def _comparable_sets(runs: Sequence[Run], registry: Registry) -> list[list[Run]]:
    """The runs, in sets that share their task, their examples, their headline and its definition."""
    alike: dict[tuple[str, ...], list[Run]] = {}
    for run in runs:
        record = run.record
        alike.setdefault((record.task, record.split, record.data_fingerprint, *run.columns[-1:]), []).append(run)
    sets = []
    for members in alike.values():
        if members[0].record.labelled:
            sets += [found for _, found in by_definition(members, members[0].columns[-1], registry)]
        else:
            sets.append(members)
    return sets


def _section(
    runs: Sequence[Run], by: Sequence[str], registry: Registry, folder: Path | None, number: int
) -> dict[str, Any]:
    """What the page shows of one set of runs. Those on an unlabelled split have only their examples."""
    record = runs[0].record
    named = dict(zip(system_names(runs), runs, strict=True))
    browser = browser_data(named)
    if not record.labelled:
        title = f"{record.task} {record.split}, {record.examples:,} examples with no labels"
        return {"title": title, "sheet": None, "figures": [], "browser": browser}
    for run in runs:
        _ = run.resamples  # A leaderboard would skip a damaged run, but this one was asked for.
    headline = runs[0].columns[-1]
    boards = leaderboard(record.task, split=record.split, sort=headline, runs=runs, project=False, registry=registry)
    sheet = sheets([board for board in boards if board.examples], side_by_side=False)[0]
    with chart_style():
        figures = [
            _figure(chart, f"{number}.{place:02} {record.task}", folder)
            for place, chart in enumerate(draw(named, by, registry), 1)
        ]
    return {"title": sheet.title, "sheet": sheet, "figures": figures, "browser": browser}


def _figure(chart: Chart, prefix: str, folder: Path | None) -> dict[str, str]:
    """A chart as the page embeds it. It is also saved in the folder, if there is one."""
    name = re.sub(r"[^a-z0-9]+", "-", f"{prefix} {chart.title}".lower())[:80].strip("-")
    figure = {"title": chart.title, "name": name}
    for form in ("svg", "pdf"):
        content = chart.saved(form)
        figure[form] = base64.b64encode(content).decode()
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.{form}").write_bytes(content)
    return figure
