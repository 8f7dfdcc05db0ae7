"""What a request comes to: which components are chosen, which options apply, and what is recorded."""

import json
from pathlib import Path

import pytest

import bench_harness as bench
from support import TOY_PLUGIN, verb_task, write_card

PROMPTER = """
import bench_harness as bench

def build(options, context):
    return context.build("prompter", "zero").value

@bench.hookimpl
def bench_prompters():
    presets = {"model.c": 0.01}
    return [bench.Component(name="first", build=build, rank=0, default_model="logreg", default_model_options=presets)]
"""
METRIC = """
import bench_harness as bench

class Level(bench.Options):
    level: float = bench.option(0.1, "The number to give.")

class Constant(bench.Metric):
    directions = {NUMBER: "higher"}

    def __init__(self, options, context):
        self.level = options.level

    def measure(self, outcomes):
        return {NUMBER: self.level}

@bench.hookimpl
def bench_metrics():
    return [bench.Component(name="my-metric", build=Constant, options=Level)]
"""


def registry_of(source):
    Path("mine.py").write_text(source)
    return bench.Registry(files=["mine.py"])


def scores_of(run):
    return [prediction.scores for prediction in run.predictions]


def card_with(**keys):
    return write_card(**json.loads(Path(verb_task(rows=30, groups=10)).read_text()) | keys)


def test_a_cards_model_option_under_the_prompter_is_applied():
    by_hand = bench.run(card_with(), model="logreg", options={"model.c": 0.01})
    by_card = bench.run(card_with(options={"zero": {"model.c": 0.01}}), model="logreg")
    assert by_card.record.options["model.c"] == 0.01 and scores_of(by_card) == scores_of(by_hand)


def test_a_cards_task_option_is_applied():
    by_hand = bench.run(card_with(), model="majority", options={"task.split_seed": 3})
    by_card = bench.run(card_with(options={"always": {"task.split_seed": 3}}), model="majority")
    usual = bench.run(card_with(), model="majority")
    assert by_card.record.data_fingerprint == by_hand.record.data_fingerprint != usual.record.data_fingerprint


def test_a_prompter_of_rank_0_comes_first_and_sets_its_default_models_options():
    run = bench.run(card_with(), registry=registry_of(PROMPTER))
    assert (run.record.prompter, run.record.model, run.record.options["model.c"]) == ("first", "logreg", 0.01)


def test_the_option_of_a_metric_with_a_hyphen_reaches_its_slices():
    registry = registry_of(METRIC.replace("NUMBER", "'level'"))
    card = card_with(metrics=["my-metric"], columns=["level"])
    run = bench.run(card, model="majority", options={"metric.my-metric.level": 0.9}, registry=registry)
    sliced = bench.slices(run, "entity", registry=registry)
    assert {score.metrics["level"].value for score in sliced.scores} == {run.metrics["level"].value} == {0.9}


def test_two_metrics_that_give_one_number_are_refused():
    registry = registry_of(METRIC.replace("NUMBER", "'f1'"))
    with pytest.raises(bench.UserError, match="f1 and my-metric both give `f1`"):
        bench.run(card_with(), model="majority", metrics=["my-metric"], registry=registry)


@pytest.mark.parametrize("prompt", ["/no_think {{ context }} good/bad: {{ label }}", "/tmp/{{ context }} {{ label }}"])
def test_only_paths_are_shortened_in_the_record(prompt, tmp_path):
    options = {"prompter.prompt": prompt, "shots.embedder": str(tmp_path)}
    registry = bench.Registry(files=[TOY_PLUGIN])
    record = bench.run(card_with(), model="toy", prompter="template", options=options, registry=registry).record
    assert record.options["prompter.prompt"] == prompt
    assert record.set_by_user == {"prompter.prompt": prompt, "shots.embedder": tmp_path.name}


def test_no_cache_writes_no_embeddings_for_nearest_shots(tiny):
    options = {"shots.method": "nearest", "shots.embedder": tiny("encoder")}
    bench.run(card_with(), model="majority", shots=1, options=options, cache=False)
    assert not Path("cache/answers").exists()


@pytest.mark.parametrize("name", ["openai-gpt", "gpt2", "t5-small", "someone/logreg"])
def test_a_hub_name_is_no_slip_for_a_component(name):
    entry, argument = bench.Registry().resolve("model", name)
    assert (entry.component.name, argument) == ("transformers", name)
