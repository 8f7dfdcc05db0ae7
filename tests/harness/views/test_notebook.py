"""Runs as data frames, and what a notebook displays."""

from xml.etree import ElementTree

import pytest
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer

import bench_harness as bench
from analysed import registry, twins_run
from support import verb_task

MARKUP = '<img src=x onerror="alert(1)"> & $x$'


def test_scikit_learn_gets_a_runs_numbers_from_its_frame():
    run = bench.run("ecb", sample=True, model="string-match")
    frame = run.to_frame()
    assert list(frame.id) == [example.id for example in run.examples]
    assert f1_score(frame.gold, frame.prediction) == pytest.approx(run.metrics["f1"].value)
    assert roc_auc_score(frame.gold, frame.filter(like="score_")) == pytest.approx(run.metrics["auc"].value)
    assert frame.input_a[0] == run.examples[0].inputs["a"].text

    run = bench.run(verb_task(), model="random")
    frame = run.to_frame()
    matrix = MultiLabelBinarizer(classes=run.record.card.space.names).fit_transform
    f1 = f1_score(matrix(frame.gold), matrix(frame.prediction), average="micro")
    assert f1 == pytest.approx(run.metrics["f1"].value)
    assert frame.correct.mean() == pytest.approx(run.metrics["exact_match"].value)


def test_a_frame_has_tags_and_single_labels_and_no_gold_where_there_is_none():
    frame = twins_run("a", task__twins=4).to_frame()
    assert set(frame.prediction) == {"left", "right"} and list(frame.correct) == list(frame.gold == frame.prediction)
    assert frame.groupby("tag_type").correct.mean().eq(0.75).all()
    hidden = bench.run("twins", model="random", split="test", options={"task.labelled": False}, registry=registry())
    assert not {"gold", "correct"} & set(hidden.to_frame())


def test_a_frame_holds_structures(cluster_runs):
    frame = cluster_runs[1].to_frame()
    assert frame.correct.sum() == 6 and frame.prediction[0]["chains"] and "barked" in frame.input_documents[0]


def test_a_notebook_shows_tables_in_which_text_stays_text():
    run, other = twins_run(MARKUP, task__twins=10), twins_run("other", lambda *_: False, task__twins=10)
    boards = bench.leaderboard("twins", registry=registry())
    for value in (run, boards, boards[-1], bench.compare(run, other, registry=registry())):
        page = ElementTree.fromstring(value._repr_html_())
        assert {element.tag for element in page.iter()} == {"div", "table", "thead", "tbody", "tr", "th", "td"}
        shown = "".join(page.itertext())
        assert MARKUP in shown and f"{100 * run.metrics['accuracy'].value:.1f}" in shown
