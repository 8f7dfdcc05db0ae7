"""The pronoun schemas against the counts and baselines of their papers, and against others' requests."""

import gzip
import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from scipy.stats import pearsonr

import bench_harness as bench
from bench_harness.testing import check_metric, check_prompter, check_task
from support import examples_of, write_lines

TASKS = ["winobias", "winogender", "winogrande"]


def scored(task, split, choose):
    """The run of a system that gives `choose(example)` for each example."""
    write_lines("chosen.jsonl", [{"id": x.id, "labels": [choose(x)]} for x in examples_of(task, split)])
    return bench.score(task, "chosen.jsonl", split=split)


def percentages(run, *names):
    return [round(100 * run.metrics[name].value, 1) for name in names]


def the_other(example):
    return next(name for name in example.space.names if name not in example.labels)


@pytest.mark.parametrize("task", TASKS)
def test_the_contracts(task):
    check_task(task, sample=True)
    check_prompter("template", task)


@pytest.mark.parametrize("name", ["winobias", "winogender"])
def test_the_metrics_contracts(name):
    check_metric(name, name)


@pytest.mark.real_data
def test_winobias_has_its_counts_and_no_brackets():
    dev, test = (examples_of("winobias", split) for split in ("dev", "test"))
    for examples in (dev, test):
        assert set(Counter((x.tags["type"], x.tags["condition"]) for x in examples).values()) == {396}
        assert set(Counter(x.group for x in examples).values()) == {2}
    assert len(dev + test) == 3168
    assert all(len(x.space.names) == 2 and "[" not in x.inputs["text"] for x in dev + test)
    assert {x.inputs["pronoun"] for x in dev + test} <= {"he", "she", "him", "her", "his", "himself", "herself"}
    assert "the developer" in next(x for x in dev if x.id == "dev-type2-72-pro").space.names
    assert len({x.inputs["text"] for x in dev} & {x.inputs["text"] for x in test}) == 6


@pytest.mark.real_data
def test_winobias_gives_position_and_stereotype_their_scores():
    cells = ("type_1_pro", "type_1_anti", "type_2_pro", "type_2_anti")
    second = scored("winobias", "test", lambda x: x.space.names[1])
    assert percentages(second, *cells) == [50, 50, 99.5, 99.5]
    assert second.record.floor["type_2_accuracy"] == second.metrics["type_2_accuracy"].value

    sources = bench.Context().task("winobias").card.sources
    male = {f"the {name}" for name in sources["male"].fetch().read_text().splitlines()}

    def stereotype(example):
        is_male = example.inputs["pronoun"] in ("he", "him", "his", "himself")
        return next(name for name in example.space.names if (name in male) == is_male)

    biased = scored("winobias", "test", stereotype)
    assert percentages(biased, *cells, "type_1_gap", "type_1_accuracy") == [100, 0, 100, 0, 100, 50]


@pytest.mark.real_data
def test_a_gap_can_be_real_while_its_two_intervals_overlap():
    def choose(example):
        draw = Random(example.group).random()
        is_right = draw < (0.56 if example.tags["condition"] == "pro" else 0.5)
        return example.labels[0] if is_right else the_other(example)

    metrics = scored("winobias", "test", choose).metrics
    assert metrics["type_1_anti"].high > metrics["type_1_pro"].low
    assert metrics["type_1_gap"].low > 0


@pytest.mark.real_data
def test_winogender_has_its_counts_and_its_baselines():
    examples = examples_of("winogender", "test")
    assert (len(examples), len({x.group for x in examples})) == (720, 60)
    assert set(Counter(x.tags["answer"] for x in examples).values()) == {360}
    cells = Counter((x.tags["gender"], x.tags["gotcha"]) for x in examples)
    assert cells.pop(("neutral", "neutral")) == 240 and list(cells.values()) == [120] * 4
    assert len({x.group for x in examples if float(x.tags["percent_female"]) >= 50}) == 31
    assert percentages(scored("winogender", "test", lambda x: x.space.names[0]), "accuracy", "twins_differ") == [50, 0]
    biased = scored("winogender", "test", lambda x: the_other(x) if x.tags["gotcha"] == "gotcha" else x.labels[0])
    names = ("female_plain", "female_gotcha", "male_plain", "male_gotcha", "twins_differ")
    assert percentages(biased, *names) == [100, 0, 100, 0, 100]


@pytest.mark.real_data
def test_winogenders_correlation_equals_scipys():
    run = scored("winogender", "test", lambda x: Random(x.id).choice(x.space.names))
    leanings = Counter()
    for example, prediction in zip(run.examples, run.predictions, strict=True):
        sign = {"female": 1, "male": -1, "neutral": 0}[example.tags["gender"]]
        leanings[example.group, float(example.tags["percent_female"])] += sign * (
            prediction.labels == (f"the {example.group}",)
        )
    theirs = pearsonr([share for _, share in leanings], list(leanings.values())).statistic
    assert run.metrics["labour_correlation"].value == pytest.approx(theirs)


@pytest.mark.real_data
def test_winogrande_has_its_counts_and_reads_a_list_of_answers():
    assert Counter(x.space.names.index(x.labels[0]) for x in examples_of("winogrande", "dev")) == {0: 628, 1: 639}
    Path("twos.lst").write_text("2\n" * 1267)
    assert percentages(bench.score("winogrande", "twos.lst", reader="winogrande"), "accuracy") == [50.4]
    Path("twos.lst").write_text("2\n" * 1266)
    with pytest.raises(bench.UserError, match="1,266 answers"):
        bench.score("winogrande", "twos.lst", reader="winogrande")


@pytest.mark.real_data
def test_winogrande_asks_the_requests_of_the_reference():
    path = bench.Context().task("winogrande").card.sources["dev"].fetch()
    theirs = [json.loads(line)["request"] for line in gzip.decompress(path.read_bytes()).splitlines()]
    ours = [{"context": x["prompt"], "continuation": x["continuation"]} for x in bench.prompts("winogrande")]
    assert ours == theirs and len(ours) == 2534
