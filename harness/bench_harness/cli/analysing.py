"""Commands that read stored runs: `leaderboard`, `show`, `compare` and `report`."""

from pathlib import Path
from typing import Any

import click

import bench_harness as harness
from bench_harness.cli import flags

FORMATS = ("table", "markdown", "csv", "latex", "json")


@click.command()
@click.argument("tasks", nargs=-1)
@click.option("--split", help="By default test, or the split that your runs are on.")
@flags.names("--metrics", help="The numbers to show.")
@click.option("--sort", metavar="METRIC", help="The number that ranks.")
@click.option("--format", "form", type=click.Choice(FORMATS), default="table")
@click.option("--mine", is_flag=True, help="Leave out the rows that the bench project measured.")
@flags.common
def leaderboard(tasks: tuple[str, ...], form: str, mine: bool, **choices: Any) -> None:
    """Rank runs beside the published rows. Several TASKS stand side by side."""
    from bench_harness._views import boards, terminal

    found = harness.leaderboard(*tasks, project=not mine, registry=flags.registry(), **choices)
    sheets = boards.sheets(found, side_by_side=len(tasks) > 1)
    if form == "json":
        flags.print_json([board.model_dump() for board in found])
    elif form == "csv":
        click.echo(boards.in_csv(found), nl=False)
    elif form == "table":
        terminal.show(*[part for sheet in sheets for part in ("", *boards.in_terminal(sheet))][1:])
    else:
        click.echo("\n".join(map(boards.in_markdown if form == "markdown" else boards.in_latex, sheets)), nl=False)


@click.command()
@click.argument("run")
@click.option("--by", metavar="SLICER", help="Score slices: by a slicer, a tag or an input.")
@click.option("--errors", is_flag=True, help="Show mistakes, and count their kinds.")
@click.option("--label", help="Only the mistakes about this label.")
@click.option("--slice", "slice_", metavar="NAME", help="Only the mistakes in this slice of --by.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Mistakes to show (5) or to export (50).")
@click.option("--seed", type=int, default=0, help="Seeds the sample of mistakes.")
@click.option("--export", type=Path, metavar="FILE.csv", help="Save a sample of mistakes, for a person to sort.")
@click.option("--tally", type=Path, metavar="FILE.csv", help="Count the kinds in a file that has been filled in.")
@flags.together(flags.options, flags.as_json, flags.common)
def show(run: str, by: str | None, errors: bool, as_json: bool, options: dict[str, str], **asked: Any) -> None:
    """Show a RUN, by its id, a prefix of that, its name or its path."""
    from bench_harness._analysis import mistakes
    from bench_harness._views import runs, terminal

    stored, limit, export = harness.load_run(run), asked["limit"], asked["export"]
    content: Any
    if asked["tally"]:
        content = mistakes.tally(asked["tally"])
        parts = runs.tallied(content)
    elif errors or export or asked["label"] or asked["slice_"]:
        filters = {"label": asked["label"], "by": by, "slice": asked["slice_"]}
        found = harness.mistakes(stored, options=options, registry=flags.registry(), **filters)
        usual = 50 if export else len(found) if as_json else 5
        shown = mistakes.sample_of(found, usual if limit is None else limit, asked["seed"])
        if export:
            mistakes.export_mistakes(shown, export)
            kinds = ", ".join(mistakes.KINDS_BY_HAND)
            harness.log.info(
                "wrote %d mistakes. Fill in `kind` (%s, or your own), then use --tally.", len(shown), kinds
            )
            return
        content = {"count": len(found), "kinds": mistakes.count_kinds(found), "mistakes": [x.as_json() for x in shown]}
        parts = runs.mistake_list(found, shown, stored)
    elif by:
        sliced = harness.slices(stored, by, options=options, registry=flags.registry())
        content, parts = sliced.as_json(), runs.slicing(sliced)
    else:
        content, parts = stored.as_json(), runs.run_details(stored)
    flags.print_json(content) if as_json else terminal.show(*parts)


@click.command()
@click.argument("runs", nargs=2, metavar="RUN RUN")
@flags.together(flags.as_json, flags.common)
def compare(runs: tuple[str, str], as_json: bool) -> None:
    """Test whether two runs differ, and show where."""
    from bench_harness._views import analyses, terminal

    first, second = map(harness.load_run, runs)
    found = harness.compare(first, second, registry=flags.registry())
    flags.print_json(found.model_dump()) if as_json else terminal.show(*analyses.comparison(found, first, second))


@click.command()
@click.argument("runs", nargs=-1, required=True)
@click.option("--out", type=Path, required=True, metavar="FILE.html")
@flags.names("--by", help="Slicers that load a model, to chart besides the others.")
@click.option("--charts", type=Path, metavar="FOLDER", help="Also save each chart here, as SVG and PDF.")
@flags.common
def report(runs: tuple[str, ...], **choices: Any) -> None:
    """Write one HTML file, with charts and an example browser, that works offline."""
    harness.log.info("wrote %s", harness.report(*runs, registry=flags.registry(), **choices))


COMMANDS = (leaderboard, show, compare, report)
