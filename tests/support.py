"""What many tests need: made-up data, and short ways to ask a model or to measure."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

from bench_harness import Context, Example, Label, LabelSpace, Outcomes, Prediction

ROOT = Path(__file__).parents[1]
REAL_DATA = Path(os.environ["BENCH_DATA_DIR"]).resolve() if os.environ.get("BENCH_DATA_DIR") else None
TOY_PLUGIN = Path(__file__).with_name("toy_plugin.py")
VERBS = {"heat": "temperature", "move": "location", "wash": "cleanness"}


def reference(name):
    return REAL_DATA.parent / "reference" / name


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_lines(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_card(**keys):
    """JSON is YAML too."""
    Path("task.yaml").write_text(json.dumps({"name": "mine", **keys}), encoding="utf-8")
    return "task.yaml"


def verb_task(rows=120, groups=40):
    """An entity-state task in which the verb gives the label away."""
    rng = Random(0)
    lines = []
    for n in range(rows):
        verb, entity = rng.choice(list(VERBS)), rng.choice(["pan", "cup", "soup", "ladder"])
        context = f"{rng.choice(['Then', 'Now', 'Next'])} {verb} the {entity}."
        lines.append({"context": context, "entity": entity, "labels": [VERBS[verb]], "doc": f"d{n % groups}"})
    write_lines("verbs.jsonl", lines)
    return write_card(data="verbs.jsonl", inputs=["context", "entity"], label="labels", group="doc")


def examples_of(task, split, *, sample=False, **options):
    return list(Context(sample=sample).task(task, options).examples(split))


def ask(model, queries):
    answers = dict(model.answer(queries))
    return [answers[i] for i in range(len(queries))]


def outcomes_of(gold, predicted, scores=None, *, kind="many-of", groups=None):
    """From matrices that have a row for each example and a column for each label."""
    space = LabelSpace(kind=kind, labels=tuple(Label(name=f"l{j}") for j in range(len(gold[0]))))

    def named(row):
        return tuple(name for name, on in zip(space.names, row, strict=True) if on)

    examples = [
        Example(id=str(i), group=str(i if groups is None else groups[i]), inputs={}, space=space, labels=named(row))
        for i, row in enumerate(gold)
    ]
    predictions = [
        Prediction(
            id=str(i),
            labels=named(row),
            scores=None if scores is None else dict(zip(space.names, map(float, scores[i]), strict=True)),
        )
        for i, row in enumerate(predicted)
    ]
    return Outcomes.of(examples, predictions)


def python(*arguments, check=True, cwd=None, **variables):
    """Run Python in a process of its own."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables, timeout=600)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
