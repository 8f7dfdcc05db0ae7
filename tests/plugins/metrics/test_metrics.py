from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import bench_harness as bench
from bench_harness.testing import check_metric
from bench_plugins.metrics.general import COMPONENTS
from support import outcomes_of, read_csv, reference

CONTEXT, SEEDS = bench.Context(), st.integers(0, 10**6)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def measure(outcomes, *names):
    return {key: value for name in names for key, value in CONTEXT.metric(name).measure(outcomes).items()}


@given(SEEDS, st.integers(2, 6), st.sampled_from([0.05, 0.5]))
def test_many_labels_equal_scikit_learn(seed, labels, rate):
    gold, predicted = np.random.default_rng(seed).random((2, 20, labels)) < rate
    ours = measure(outcomes_of(gold, predicted), "f1", "macro-f1", "weighted-f1", "exact-match")
    for prefix, average in (("", "micro"), ("macro_", "macro")):
        theirs = sk.precision_recall_fscore_support(gold, predicted, average=average, zero_division=0)[:3]
        assert [ours[prefix + name] for name in ("precision", "recall", "f1")] == pytest.approx(theirs)
    assert ours["weighted_f1"] == pytest.approx(sk.f1_score(gold, predicted, average="weighted", zero_division=0))
    assert ours["exact_match"] == pytest.approx(sk.accuracy_score(gold, predicted))


@given(SEEDS, st.sampled_from([3, 1000]))
def test_binary_metrics_equal_scikit_learn_with_ties_too(seed, levels):
    rng = np.random.default_rng(seed)
    gold, scores = rng.random(40) < 0.3, (rng.integers(0, levels, 40) + 0.37) / levels
    assume(0 < gold.sum() < 40)
    outcomes = outcomes_of(gold[:, None], scores[:, None] >= 0.5, scores[:, None], kind="binary")
    ours = measure(outcomes, "f1", "accuracy", "balanced-accuracy", "auc", "calibration")
    observed, expected = calibration_curve(gold, scores, n_bins=10)
    sizes = np.histogram(scores, np.linspace(0, 1, 11))[0]
    theirs = {
        "f1": sk.f1_score(gold, scores >= 0.5),
        "accuracy": sk.accuracy_score(gold, scores >= 0.5),
        "balanced_accuracy": sk.balanced_accuracy_score(gold, scores >= 0.5),
        "auc": sk.roc_auc_score(gold, scores),
        "average_precision": sk.average_precision_score(gold, scores),
        "brier": sk.brier_score_loss(gold, scores),
        "calibration_error": np.average(abs(observed - expected), weights=sizes[sizes > 0]),
    }
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs)


@given(SEEDS)
def test_one_of_metrics_equal_scikit_learn(seed):
    gold, predicted = np.random.default_rng(seed).integers(0, 4, (2, 25))
    outcomes = outcomes_of(np.eye(4)[gold], np.eye(4)[predicted], kind="one-of")
    ours = measure(outcomes, "accuracy", "balanced-accuracy", "macro-f1")
    assert ours["accuracy"] == pytest.approx(sk.accuracy_score(gold, predicted))
    assert ours["balanced_accuracy"] == pytest.approx(sk.balanced_accuracy_score(gold, predicted))
    assert ours["macro_f1"] == pytest.approx(sk.f1_score(gold, predicted, labels=range(4), average="macro"))


@given(SEEDS)
def test_a_resample_of_auc_equals_scikit_learn_with_weights(seed):
    rng = np.random.default_rng(seed)
    gold, scores, groups = np.arange(30) % 3 == 0, rng.integers(0, 9, 30) / 9, np.arange(30) // 6
    draws = rng.integers(1, 4, (1, 5)).astype(float)
    ours = CONTEXT.metric("auc").resampler(outcomes_of(gold[:, None], gold[:, None], scores[:, None]), groups)(draws)
    assert ours["auc"][0] == pytest.approx(sk.roc_auc_score(gold, scores, sample_weight=draws[0, groups]))


def test_per_label_scores_equal_scikit_learn():
    run = bench.run("openpi", model="logreg", sample=True)
    theirs = sk.precision_recall_fscore_support(run.outcomes.gold, run.outcomes.predicted, zero_division=0)
    for name, column in zip(("precision", "recall", "f1", "support"), theirs, strict=True):
        assert [scores[name] for scores in run.record.per_label.values()] == pytest.approx(column)


RESCORED = ("accuracy-plain", "accuracy-per-character", "accuracy-per-token")  # They are tested with `template`.


@pytest.mark.parametrize("name", [component.name for component in COMPONENTS if component.name not in RESCORED])
def test_the_contract(name):
    check_metric(name, "openpi")


def said(golds, replies, groups=None, **fields):
    space = bench.LabelSpace(kind="text")
    examples = [
        bench.Example(id=str(i), group=str(groups[i] if groups else i), inputs={}, space=space, labels=tuple(gold))
        for i, gold in enumerate(golds)
    ]
    predictions = [bench.Prediction(id=str(i), labels=(reply,), **fields) for i, reply in enumerate(replies)]
    return bench.Outcomes.of(examples, predictions)


def test_the_metrics_of_free_text_agree():
    outcomes = said([["1000"], ["5"], ["Oslo"], ["Lyon", "Lugdunum"]], ["1,000", "5.0", "**Oslo**.", "lugdunum"])
    assert set(measure(outcomes, "exact-match", "accuracy", "token-f1").values()) == {1}
    outcomes = said([["-7"], ["2.5"]], ["7", "5.2"])
    assert set(measure(outcomes, "exact-match", "accuracy", "token-f1").values()) == {0}


def test_squads_normalisation_is_an_option():
    outcomes = said([["the Nile"]], ["Nile"])
    assert measure(outcomes, "exact-match") == {"exact_match": 0}
    assert CONTEXT.metric("exact-match", {"normalisation": "squad"}).measure(outcomes) == {"exact_match": 1}


def test_an_invalid_answer_is_never_right():
    assert set(measure(said([["5"]], ["5"], valid=0), "exact-match", "accuracy", "token-f1").values()) == {0}
    outcomes = outcomes_of([[0], [1]], [[0], [1]], kind="binary")
    unread = replace(outcomes, predictions=[replace(outcomes.predictions[0], valid=0), outcomes.predictions[1]])
    assert set(measure(unread, "exact-match", "accuracy", "balanced-accuracy").values()) == {0.5}


def test_a_group_is_right_if_all_of_it_is_and_counts_twice_if_drawn_twice():
    outcomes = said([["a"]] * 6, list("aabaaa"), groups="xyyxzz")
    metric = CONTEXT.metric("group-accuracy")
    assert metric.measure(outcomes) == {"group_accuracy": pytest.approx(2 / 3)}
    drawn = metric.resampler(outcomes, np.array([0, 1, 1, 0, 2, 2]))(np.array([[1, 2, 0]]))
    assert drawn["group_accuracy"] == pytest.approx([1 / 3])


@pytest.mark.parametrize("name", ["f1", "macro-f1", "weighted-f1", "balanced-accuracy", "auc", "calibration"])
def test_a_metric_of_fixed_labels_refuses_others(name):
    with pytest.raises(bench.UserError, match="fixed set of labels"):
        CONTEXT.metric(name).check(said([["5"]], ["5"]).examples)


@pytest.mark.real_data
def test_the_streamlining_row_of_the_paper():
    rows = read_csv(reference("who-is-who/streamlining-pairs.csv"))
    gold, predicted, scores = (np.array([[float(x[key])] for x in rows]) for key in ("label", "pred", "pred_proba"))
    ours = measure(outcomes_of(gold, predicted, scores, kind="binary"), "accuracy", "f1", "balanced-accuracy", "auc")
    assert [round(value, 3) for value in ours.values()][:6] == [0.935, 0.871, 0.186, 0.307, 0.592, 0.787]
