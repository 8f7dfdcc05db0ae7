"""A run, its slices and its mistakes, in the terminal."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from bench_harness._analysis.leaderboard import caveat_of, subset_of
from bench_harness._analysis.mistakes import Mistake, count_kinds
from bench_harness._analysis.slicing import Slicing
from bench_harness._api.data import Mention
from bench_harness._store.runs import Run
from bench_harness._views.numbers import percent, span, title_of
from bench_harness._views.terminal import estimate_cell, table, text

Parts = Iterator[RenderableType]
ANSWERS_SHOWN = 5
GRID_COLUMNS = 4


def run_summary(run: Run) -> Parts:
    record, subset = run.record, subset_of(run.record)
    yield text(f"{record.system} on {record.task} {record.split}{f' ({subset})' if subset else ''}", "bold")
    rows = [
        [text(name, "bold" * (name == run.columns[-1])), percent(x.value), text(span(x.low, x.high), "dim")]
        for name, x in record.metrics.items()
    ]
    yield table(["metric", "%", "95% interval"], rows)
    counts = {name: record.counts.get(name, 0) for name in ("truncated", "invalid", "off_list")}
    facts = [f"{record.examples:,} examples in {record.groups:,} groups"]
    facts += [f"{count:,} {name.replace('_', '-')}" for name, count in counts.items() if count]
    if record.options.get("decision.threshold") == "tune" and record.threshold is not None:
        facts.append(f"threshold {record.threshold:.3g} (tuning data: {record.training.get('tuned_on')})")
    yield f"{', '.join(facts)}. {caveat_of(record)}".strip()
    yield text(f"run {run.id}", "dim")


def run_details(run: Run) -> Parts:
    yield from run_summary(run)
    record = run.record
    training = {key: value for key, value in record.training.items() if key not in ("format", "weights", "members")}
    if curve := training.pop("dev_curve", None):
        training["dev by epoch"] = ", ".join(percent(abs(score)) for _, score in curve)
    training.pop("loss_curve", None)
    facts: dict[str, Mapping[str, Any]] = {
        "choices": {"prompter": record.prompter, "model": record.model, "shots": record.shots, "seed": record.seed},
        "options": record.set_by_user,
        "set by the card": record.set_by_card,
        "model": record.model_facts,
        "training": training,
        "counts": record.counts,
        "seconds": record.timings,
        "versions": record.versions,
    }
    yield ""
    rows = [
        (text(name, "dim"), ", ".join(f"{k}={v}" for k, v in values.items()))
        for name, values in facts.items()
        if values
    ]
    yield table(["", ""], [*rows, (text("folder", "dim"), run.path)], left=(0, 1))


def slicing(sliced: Slicing) -> Parts:
    headline = sliced.columns[-1]
    if sliced.is_grid:
        yield text(f"{title_of(headline)} by {sliced.by}: rows are the first mention, columns the second", "bold")
        cells = {
            (x.name, x.column): Text.assemble(
                estimate_cell(x.metrics.get(headline)), (f"\n{x.support:,} of {x.examples:,}", "dim")
            )
            for x in sliced.scores
        }
        names, columns = (list(dict.fromkeys(key[n] for key in cells)) for n in (0, 1))
        columns.sort(key=lambda column: names.index(column) if column in names else len(names))
        for at in range(0, len(columns), GRID_COLUMNS):
            part = columns[at : at + GRID_COLUMNS]
            yield table(["", *part], [[name, *(cells.get((name, column), "") for column in part)] for name in names])
        yield text("Percentages with 95% intervals, over the positives of all the pairs in the cell.", "dim")
    else:
        rows = [
            [
                x.name,
                f"{x.examples:,}",
                f"{x.support:,}",
                *(estimate_cell(x.metrics.get(n), interval=n == headline) for n in sliced.columns),
            ]
            for x in sliced.scores
        ]
        titles = [*map(title_of, sliced.columns[:-1]), f"{title_of(headline):>4}".ljust(14)]
        yield table([sliced.by, "examples", "support", *titles], rows)
        yield text("Percentages, with 95% intervals from ten groups up. Support counts gold labels.", "dim")
    for name, value in sliced.summary.items():
        yield f"{name}: {value:.3g}" if isinstance(value, float) else f"{name}: {value}"


def mistake_list(found: Sequence[Mistake], shown: Sequence[Mistake], run: Run) -> Parts:
    for mistake in shown:
        example, prediction = mistake.example, mistake.prediction
        rows: list[tuple[str, object]] = [(name, _marked(example.inputs, name)) for name in example.inputs]
        wrong = set(example.labels) ^ set(prediction.labels)
        answers = sorted(mistake.answers, key=lambda answer: wrong.isdisjoint(answer.get("about", wrong)))
        for answer in answers[:ANSWERS_SHOWN]:
            rows += [("prompt", text("(after shots) " * bool(answer["shots"]) + answer["prompt"], "dim"))]
            rows += [("answer", raw_answer(answer))]
        if len(answers) > ANSWERS_SHOWN:
            rows.append(("", text(f"and {len(answers) - ANSWERS_SHOWN} more queries, in --json", "dim")))
        rows += [("predicted", text(", ".join(prediction.labels) or "(none)", "red"))]
        rows += [("gold", text(", ".join(example.labels) or "(none)", "green"))]
        yield text(example.id + "".join(f" [{kind}]" for kind in mistake.kinds), "bold")
        yield table(["", ""], rows, left=(0, 1))
        yield ""
    yield text(f"{len(found):,} mistakes in {run.record.examples:,} examples; {len(shown):,} shown", "bold")
    yield table(["kind", "mistakes"], [(kind, f"{count:,}") for kind, count in count_kinds(found).items()])


def raw_answer(answer: Mapping[str, Any]) -> str:
    if "text" not in answer and "logprobs" in answer:
        pairs = zip(answer["options"], answer["logprobs"], strict=True)
        return ", ".join(f"{name} {'not listed' if x is None else format(math.exp(x), '.3g')}" for name, x in pairs)
    if "scores" in answer:
        top = sorted(answer["scores"].items(), key=lambda pair: -pair[1])[:4]
        return ", ".join(f"{name} {score:.3g}" for name, score in top)
    return str(answer.get("text", answer.get("data", "")))


def _marked(inputs: Mapping[str, Any], name: str) -> Text:
    """An input, with the mentions in `text` in brackets, which also show without colour."""
    whole, mentions = str(inputs[name]), [x for x in inputs.values() if isinstance(x, Mention) and name == "text"]
    cuts = sorted({0, len(whole), *(at for x in mentions for at in (x.start, x.end))})
    marked = Text()
    for start, end in pairwise(cuts):
        piece = (
            "⟦" * sum(x.start == start for x in mentions) + whole[start:end] + "⟧" * sum(x.end == end for x in mentions)
        )
        marked += text(piece, "bold yellow" * any(x.start <= start < x.end for x in mentions))
    return marked


def tallied(tally: Mapping[str, Any]) -> Parts:
    rows = [(kind, x["count"], percent(x["value"]), span(x["low"], x["high"])) for kind, x in tally["kinds"].items()]
    yield table(["kind", "mistakes", "%", "95% interval"], rows)
    if tally["unsorted"]:
        yield f"{tally['unsorted']} rows have no kind yet."
