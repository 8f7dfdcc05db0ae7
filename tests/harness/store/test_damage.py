"""A damaged run is skipped with a warning, and one on an unlabelled split is no damage."""

import json

import pytest

import bench_harness as bench
from analysed import edited, registry, twins_run


def cut_short(run, name):
    path = run.path / name
    path.write_bytes(path.read_bytes()[:-200])


DAMAGE = {
    "cut resamples": lambda run: cut_short(run, "resamples.jsonl"),
    "words as resamples": lambda run: (run.path / "resamples.jsonl").write_text('{"metric": "f1", "values": ["a"]}'),
    "cut record": lambda run: cut_short(run, "run.json"),
    "a list as record": lambda run: (run.path / "run.json").write_text("[]"),
    "no metrics": lambda run: edited(run, metrics={}),
    "not a number": lambda run: edited(run, metrics={"accuracy": {"value": float("nan")}}),
    "half an interval": lambda run: edited(run, metrics={"accuracy": {"value": 0.5, "low": 0.1}}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_run_is_skipped_with_a_warning(damage, cli):
    twins_run("sound", task__twins=5)
    broken = twins_run("broken", task__twins=5)
    DAMAGE[damage](broken)
    for command in (["leaderboard", "--mine"], ["list", "runs"]):
        printed = cli(*command)
        assert "sound" in printed.out and "broken" not in printed.out
        assert printed.err.count("skipped a run") == 1 and broken.id in printed.err
    assert "damaged" in cli("compare", "sound", broken.id, code=2).err


def test_sorted_predictions_are_joined_by_id():
    run = twins_run("sorted", task__twins=5)
    path = run.path / "predictions.jsonl"
    path.write_text("\r\n".join(sorted(path.read_text().splitlines(), reverse=True)) + "\r\n\r\n", newline="")
    assert len(bench.mistakes(run.id)) == 8


def test_an_unlabelled_run_is_shown_and_not_scored(cli):
    run = twins_run("blind", task__twins=2)
    hidden = bench.run("twins", model="random", split="test", options={"task.labelled": False}, registry=registry())
    assert "no labels" in cli("show", hidden.id).out
    assert json.loads(cli("show", hidden.id, "--json").out)["metrics"] == {}
    listed = cli("list", "runs")
    assert "unlabelled" in listed.out and not listed.err
    assert hidden.id in cli("leaderboard", "--mine").err
    for command in (
        ["show", hidden.id, "--errors"],
        ["show", hidden.id, "--by", "type"],
        ["compare", run.id, hidden.id],
    ):
        assert "has no labels" in cli(*command, code=2).err
    assert "240 examples with no labels" in bench.report(hidden, out="r.html").read_text(encoding="utf-8")
