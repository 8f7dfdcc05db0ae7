"""Runs of the task in `analysed_plugin.py`, made from the ids that they have wrong."""

import json
from functools import cache
from pathlib import Path

import bench_harness as bench
from support import write_lines

PLUGIN = Path(__file__).with_name("analysed_plugin.py")


@cache
def registry():
    return bench.Registry(files=[PLUGIN])


def twins_run(name, is_wrong=lambda kind, number, condition: number % 4 == 0, *, limit=None, **options):
    """An option's dots are written as double underscores."""
    options = {key.replace("__", "."): value for key, value in options.items()}
    task_options = {key[5:]: value for key, value in options.items() if key.startswith("task.")}
    rows = []
    for example in bench.Context(registry=registry()).task("twins", task_options).examples("test"):
        kind, number, condition = example.id.split("-")
        rows.append({"id": example.id, "prediction": "right" if is_wrong(kind, int(number), condition) else "left"})
    file = write_lines("p.jsonl", rows)
    return bench.score("twins", file, name=name, limit=limit, options=options, registry=registry())


def edited(run, *, without=(), **changes):
    """The run, after its record has been changed on disk."""
    path = run.path / "run.json"
    record = {key: value for key, value in json.loads(path.read_bytes()).items() if key not in without}
    path.write_text(json.dumps(record | changes))
    return bench.load_run(path) if "metrics" not in changes else None
