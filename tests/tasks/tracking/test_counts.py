"""The tracking tasks have the sizes that their papers and files give."""

from collections import Counter

import pytest

import bench_harness as bench
from bench_plugins.metrics.tracking.summaries import summarise
from bench_tasks.tracking.crepe.files import read_procedures
from support import examples_of

pytestmark = pytest.mark.real_data


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("train", [391, 147, 2639, 1500, 10356 - 29, 285, 519, 350, 1206]),  # Four participants are listed twice.
        ("dev", [43, 18, 290, 175, 1204, 36, 53, 49, 157]),
        ("test", [54, 18, 373, 236, 1674, 74, 81, 82, 152]),
    ],
)
def test_propara(split, expected):
    examples = examples_of("propara", split)
    summaries = [summarise(example.structure) for example in examples]
    assert [
        len(examples),
        len({example.group for example in examples}),
        sum(len(example.inputs["steps"]) for example in examples),
        sum(len(example.inputs["participants"]) for example in examples),
        sum(len(changes) for example in examples for changes in example.structure.values()),
        *(sum(len(summary[name]) for summary in summaries) for name in ("inputs", "outputs", "conversions", "moves")),
    ] == expected


def test_some_of_proparas_places_are_not_in_their_paragraphs():
    is_in_text = []
    for example in examples_of("propara", "test"):
        text = " ".join(example.inputs["steps"]).lower()
        for action, _, after in (change for changes in example.structure.values() for change in changes):
            if action in ("CREATE", "MOVE") and after != "?":
                is_in_text.append(after.lower() in text)
    assert (is_in_text.count(False), len(is_in_text)) == (23, 243)


@pytest.mark.parametrize(
    ("split", "expected"),
    [("train", [644, 3216, 23681, 130]), ("dev", [55, 274, 1744, 12]), ("test", [111, 560, 4240, 21])],
)
def test_openpi_open(split, expected):
    examples = examples_of("openpi-open", split)
    sizes = [len(example.structure) for example in examples]
    assert [len({example.group for example in examples}), len(examples), sum(sizes), sizes.count(0)] == expected


@pytest.mark.parametrize(
    ("split", "sizes", "labels"), [("dev", [42, 285, 101], [583, 58, 86]), ("test", [141, 924, 223], [1176, 114, 230])]
)
def test_crepe(split, sizes, labels):
    procedures = read_procedures(bench.Context().task("crepe").card.sources[split].fetch()).values()
    examples = examples_of("crepe", split)
    events = {(example.group, example.inputs["event"]) for example in examples}
    counts = Counter(example.labels[0] for example in examples)
    assert [len(procedures), sum(len(procedure.steps) - 1 for procedure in procedures), len(events)] == sizes
    assert [counts[name] for name in ("equally likely", "less likely", "more likely")] == labels


@pytest.mark.parametrize(
    ("task", "split", "number", "floor"),
    [
        ("propara", "dev", "f1", 0.457),
        ("propara", "test", "f1", 0.326),
        ("openpi-open", "test", "rouge_f1", 0.0375),
        ("crepe", "dev", "macro_f1", 0.297),
        ("crepe", "test", "macro_f1", 0.291),
    ],
)
def test_floors(task, split, number, floor):
    run = bench.run(task, model="no-change", split=split)
    assert run.metrics[number].value == run.record.floor[number] == pytest.approx(floor, abs=5e-4)
