"""One HTML file about some runs: leaderboards, charts and an example browser."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from bench_harness._analysis.leaderboard import leaderboard
from bench_harness._analysis.mistakes import kinds_of
from bench_harness._analysis.slicing import quick_slicers, slices
from bench_harness._api.data import Mention
from bench_harness._plugins.context import Context
from bench_harness._plugins.registry import Registry
from bench_harness._stats.averages import mean_estimates, system_names
from bench_harness._store.runs import Run, load_run
from bench_harness._util.errors import UserError
from bench_harness._views import charts
from bench_harness._views.boards import sheets
from bench_harness._views.charts import Chart, Named
from bench_harness._views.numbers import percent, span
from bench_harness._views.runs import raw_answer

QUERIES_SHOWN = 5


def report(
    *runs: str | Path | Run,
    out: str | Path,
    by: Sequence[str] = (),
    charts: str | Path | None = None,
    registry: Registry | None = None,
) -> Path:
    """Write the report, as `bench report` does. `charts` is a folder that also gets each chart as SVG and PDF."""
    if not runs or Path(out).suffix.lower() not in (".html", ".htm"):
        raise UserError("a report needs at least one run, and a file name that ends in .html.")
    sets: dict[str, list[Run]] = {}
    for run in {run.id: run for run in map(load_run, runs)}.values():
        sets.setdefault(run.record.data_fingerprint, []).append(run)
    registry, folder = registry or Registry(), Path(charts) if charts else None
    sections = [_section(members, by, registry, folder, n) for n, members in enumerate(sets.values(), 1)]
    environment = Environment(loader=PackageLoader("bench_harness._views", "report"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("page.html").render(sections=sections, percent=percent, span=span)
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    Path(out).write_text(page, encoding="utf-8", errors="backslashreplace")
    return Path(out)


def _section(
    runs: Sequence[Run], by: Sequence[str], registry: Registry, folder: Path | None, number: int
) -> dict[str, Any]:
    named, record = dict(zip(system_names(runs), runs, strict=True)), runs[0].record
    boards = leaderboard(record.task, split=record.split, runs=runs, project=False, registry=registry)
    board = next(board for board in boards if board.examples)
    figures: list[dict[str, str]] = []
    with charts.chart_style():
        for chart in draw(named, by, registry):
            name = re.sub(r"[^a-z0-9]+", "-", f"{number}.{len(figures) + 1:02} {record.task} {chart.title}".lower())
            files = {form: chart.saved(form) for form in ("svg", "pdf")}
            encoded = {form: base64.b64encode(content).decode() for form, content in files.items()}
            figures.append({"title": chart.title, "name": name[:80].strip("-"), **encoded})
            for form, content in files.items() if folder else ():
                assert folder
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"{figures[-1]['name']}.{form}").write_bytes(content)
    return {"sheet": sheets([board], side_by_side=False)[0], "figures": figures, "browser": _browser(named)}


def draw(runs: Named, by: Sequence[str], registry: Registry) -> Iterator[Chart]:
    """Every chart that these runs, which share their examples, have the data for."""
    first = next(iter(runs.values()))
    metric = first.columns[-1]
    yield charts.scores(runs, metric)
    yield from swept(runs, metric)
    if scored := {name: run for name, run in runs.items() if run.outcomes.has_scores and run.outcomes.gold.any()}:
        yield charts.precision_recall(scored)
        yield charts.calibration(scored)
        yield from (charts.histogram(name, run) for name, run in scored.items())
    context = Context(registry=registry)
    for slicer in dict.fromkeys([*(name for run in runs.values() for name, _ in quick_slicers(run, context)), *by]):
        slicings = {}
        for name, run in runs.items():
            with suppress(*([] if slicer in by else [UserError])):
                slicings[name] = slices(run, slicer, registry=registry)
        if slicings and not next(iter(slicings.values())).is_grid:
            yield charts.by_slice(slicings)
        else:
            yield from (charts.heat_map(name, slicing) for name, slicing in slicings.items())
    for name, run in runs.items():
        for member, facts in {"": run.record.training, **run.record.training.get("members", {})}.items():
            if facts.get("loss_curve"):
                yield charts.training(f"{name} {member.rpartition('/')[2]}".strip(), facts, metric)


def swept(runs: Named, metric: str) -> Iterator[Chart]:
    """A chart for each number that varies among runs which are otherwise alike."""
    settings = [
        ({"shots": run.record.shots, **run.record.options}, run) for run in runs.values() if metric in run.metrics
    ]
    chosen = dict.fromkeys(["shots", *(key for _, run in settings for key in run.record.set_by_user)])
    varying = [key for key in chosen if len({repr(values.get(key)) for values, _ in settings if key in values}) > 1]
    for option in varying:
        lines: dict[str, dict[float, list[Run]]] = {}
        for values, run in settings:
            if type(values.get(option)) in (int, float):
                rest = [f"{key.rpartition('.')[2]}={values[key]}" for key in varying if key != option and key in values]
                name = " ".join([run.record.model.rpartition("/")[2], run.record.prompter, *rest])
                lines.setdefault(name, {}).setdefault(values[option], []).append(run)
        series = {
            name: {level: mean_estimates(seeds, [metric])[metric] for level, seeds in points.items()}
            for name, points in lines.items()
            if len(points) > 1
        }
        if series:
            yield charts.against_option(option, series, metric)


def _browser(runs: Named) -> dict[str, Any]:
    """Texts recur in many examples and prompts, so each is stored once and referred to by its number."""
    numbers: dict[str, int] = {}

    def number(text: object) -> int:
        return numbers.setdefault(str(text), len(numbers))

    def query(inputs: Mapping[str, Any], answer: Mapping[str, Any]) -> list[int]:
        longest = max(map(str, inputs.values()), key=len)
        pieces = answer["prompt"].partition(longest) if longest else (answer["prompt"],)
        return [number(raw_answer(answer)), *map(number, (answer["shots"], *pieces))]

    first = next(iter(runs.values()))
    examples = [
        {
            "id": x.id,
            "inputs": [number(x.inputs.get(name, "")) for name in first.record.card.inputs],
            "marks": [[m.start, m.end] for m in x.inputs.values() if isinstance(m, Mention)],
            "gold": list(map(number, x.labels)),
            "tags": [number(f"{key}: {value}") for key, value in x.tags.items()],
        }
        for x in first.examples
    ]
    systems = []
    for name, run in runs.items():
        rows = []
        for x, p, right in zip(run.examples, run.predictions, run.outcomes.correct.tolist(), strict=True):
            wrong = set(x.labels) ^ set(p.labels)
            answers = sorted(
                run.answers.get(x.id, ()), key=lambda a: (wrong or set(x.labels)).isdisjoint(a.get("about", ()))
            )
            kinds = [] if right else list(map(number, kinds_of(x, p)))
            rows.append(
                [int(right), list(map(number, p.labels)), kinds, [query(x.inputs, a) for a in answers[:QUERIES_SHOWN]]]
            )
        systems.append({"name": name, "rows": rows})
    labels = list(map(number, first.outcomes.labels))
    return {
        "inputs": first.record.card.inputs,
        "labels": labels,
        "examples": examples,
        "systems": systems,
        "texts": list(numbers),
    }
