"""Runs on data and folders that are not as they should be."""

import sqlite3
from pathlib import Path

import pytest

import bench_harness as bench
from bench_harness._store import cache
from support import TOY_PLUGIN, read_lines, write_card, write_lines


def toy(task="openpi", **choices):
    usual = {"model": "toy", "prompter": "k-attr", "sample": task == "openpi"}
    return bench.run(task, registry=bench.Registry(files=[TOY_PLUGIN]), **usual | choices)


def test_a_runs_folder_that_cannot_be_written_is_found_before_any_answer(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("BENCH_RUNS_DIR", "file/runs")
    with pytest.raises(bench.UserError, match="cannot save runs in"):
        toy()
    assert not Path("asked.txt").exists()


def test_a_locked_cache_is_called_locked(monkeypatch):
    toy()
    monkeypatch.setattr(cache, "SECONDS_TO_WAIT_FOR_A_LOCK", 0.01)
    other = sqlite3.connect(next(Path("cache/answers").iterdir()))
    other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(bench.UserError, match=r"is locked.*network drive"):
        toy()
    other.close()


def test_sorted_predictions_are_joined_by_id():
    run = toy()
    write_lines(run.path / "predictions.jsonl", read_lines(run.path / "predictions.jsonl")[::-1])
    assert bench.load_run(run.id).predictions == run.predictions


@pytest.mark.parametrize("method", ["fixed", "balanced", "random"])
def test_a_question_is_never_its_own_shot_and_the_overlap_is_warned_of(method, cli):
    write_lines("train.jsonl", [{"text": f"Question {n}?", "label": "ab"[n % 2]} for n in range(4)])
    write_lines("test.jsonl", [{"text": "question  2?", "label": "a"}, {"text": "Another?", "label": "b"}])
    card = write_card(data={"train": "train.jsonl", "test": "test.jsonl"}, inputs=["text"], label="label")
    choices = ("--prompter", "template", "--shots", 3, "-o", f"shots.method={method}")
    printed = cli("run", card, *choices, "--model", "toy", "--plugin", TOY_PLUGIN)
    assert "1 of the examples being scored are also among the shots" in printed.err
    shots = bench.list_runs()[0].answers["test-1"][0]["shots"]
    assert "Question 2" not in shots and shots.count("Question") == 3
    assert "also in the training data" in cli("run", card, "--model", "majority").err


def test_a_limit_that_cuts_a_group_records_which():
    write_lines("rows.jsonl", [{"text": str(n), "label": n % 2, "pair": n // 2} for n in range(8)])
    card = write_card(data={"test": "rows.jsonl"}, inputs=["text"], label="label", group="pair")
    run = toy(card, prompter="template", limit=3)
    assert [example.group for example in run.examples].count(run.record.cut_group) == 1
    assert toy(card, prompter="template", limit=4).record.cut_group is None
