from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import f1_score

from bench_harness import Context, Metric, Reading, run
from bench_harness._engine.decision import predictions_from
from bench_harness._engine.tuning import best_threshold
from bench_harness._stats.bootstrap import measure
from bench_harness._stats.significance import holm, interval, paired
from support import outcomes_of

F1 = Context().metric("f1")
MACRO_F1 = Context().metric("macro-f1")
TRIALS = 1000


def correlated(rng, groups, systems=1):
    """Groups of ten. Each group has a difficulty, and each system a knack for it, so errors come together."""
    gold = rng.random((groups, 10)) < 0.4
    difficulty = rng.beta(2, 6, (groups, 1))
    wrong = [rng.random(gold.shape) < difficulty * 2 * rng.random((groups, 1)) for _ in range(systems)]
    return gold.reshape(-1, 1), [(gold ^ flips).reshape(-1, 1) for flips in wrong], np.repeat(range(groups), 10)


@pytest.mark.parametrize(("groups", "least"), [(15, 0.92), (50, 0.93)])
def test_intervals_cover_the_truth_with_correlated_groups(groups, least):
    rng = np.random.default_rng(0)
    gold, (predicted,), _ = correlated(rng, 100_000)
    truth, covered = f1_score(gold, predicted), 0
    for _ in range(TRIALS):
        gold, (predicted,), owners = correlated(rng, groups)
        f1 = measure(outcomes_of(gold, predicted, kind="binary", groups=owners), [F1], resamples=500).estimates["f1"]
        covered += f1.low <= truth <= f1.high
    assert least <= covered / TRIALS <= 0.97


def test_a_true_null_is_rejected_about_one_time_in_twenty():
    rng, rejected = np.random.default_rng(1), 0
    for _ in range(TRIALS):
        gold, systems, owners = correlated(rng, 30, systems=2)
        a, b = (measure(outcomes_of(gold, x, kind="binary", groups=owners), [F1], resamples=500) for x in systems)
        rejected += a.change_from(b, "f1").p <= 0.05
    assert 0.03 <= rejected / TRIALS <= 0.07


def many_labels(rng, labels, examples):
    """Labels are equally common, and a prediction is the gold or else drawn at random."""
    gold = rng.integers(labels, size=examples)
    predicted = np.where(rng.random(examples) < 0.6, gold, rng.integers(labels, size=examples))
    one_hot = np.eye(labels, dtype=bool)
    return outcomes_of(one_hot[gold], one_hot[predicted], kind="one-of")


def test_macro_f1_over_rare_labels_lies_in_the_middle_of_its_interval():
    outcomes = many_labels(np.random.default_rng(0), 300, 900)
    measured = measure(outcomes, [MACRO_F1], resamples=500)
    f1 = measured.estimates["macro_f1"]
    assert np.quantile(measured.resamples["macro_f1"], 0.975) < f1.value
    assert (f1.low + f1.high) / 2 == pytest.approx(f1.value, abs=0.002)
    assert measured.change_from(measured, "macro_f1").p == 1


def test_a_difference_in_macro_f1_lies_in_the_middle_of_its_interval():
    outcomes = many_labels(np.random.default_rng(0), 300, 900)
    perfect = outcomes_of(outcomes.gold, outcomes.gold, kind="one-of")
    ours, theirs = (measure(x, [MACRO_F1], resamples=500) for x in (outcomes, perfect))
    change = ours.change_from(theirs, "macro_f1")
    assert (change.low + change.high) / 2 == pytest.approx(change.difference, abs=0.002)


def test_a_moved_interval_of_a_fraction_stays_above_zero():
    assert interval(0.01, np.linspace(0, 0.1, 401).tolist()) == pytest.approx((0, 0.0575))


@pytest.mark.parametrize(("rows_of_c", "is_said"), [(9, True), (10, False)])
def test_a_run_says_when_labels_are_too_rare_for_macro_f1(rows_of_c, is_said):
    labels = "a" * 20 + "b" * 20 + "c" * rows_of_c
    Path("rows.csv").write_text("text,label\n" + "".join(f"row {n},{x}\n" for n, x in enumerate(labels)))
    Path("card.yaml").write_text("{name: rows, data: {train: rows.csv, test: rows.csv}, inputs: [text], label: label}")
    remarks = " ".join(run("card.yaml", model="majority").record.remarks)
    assert ("fewer than 10 gold examples for 1 of the 3 labels" in remarks) == is_said


def test_no_interval_under_ten_groups():
    rng = np.random.default_rng(0)
    for groups, has_interval in ((9, False), (10, True)):
        gold, (predicted,), owners = correlated(rng, groups)
        f1 = measure(outcomes_of(gold, predicted, groups=owners), [F1]).estimates["f1"]
        assert (f1.low is not None) == has_interval


def test_a_metric_without_counts_gets_the_same_interval():
    class Slow(Metric):
        directions = {"f1": "higher"}

        def measure(self, outcomes):
            return {"f1": f1_score(outcomes.gold, outcomes.predicted)}

    gold, (predicted,), owners = correlated(np.random.default_rng(0), 12)
    outcomes = outcomes_of(gold, predicted, groups=owners)
    slow, fast = (measure(outcomes, [metric], resamples=100).estimates["f1"] for metric in (Slow(), F1))
    assert (slow.low, slow.high) == pytest.approx((fast.low, fast.high))


def test_a_clear_difference_survives_a_correction_for_many_tests():
    gaps = np.random.default_rng(0).normal(0.1, 0.022, 2000)
    p = paired(0.1, gaps.tolist(), [0] * 2000).p
    assert p == pytest.approx(2 * norm.sf(gaps.mean() / gaps.std())) and holm([p] * 200)[0] < 0.05


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@given(st.integers(0, 10**6), st.booleans())
def test_the_tuned_threshold_is_the_best_of_all(seed, at_least_one):
    rng = np.random.default_rng(seed)
    gold, scores = rng.random((12, 3)) < 0.4, rng.integers(1, 10, (12, 3)) / 10
    outcomes = outcomes_of(gold, gold, scores)
    readings = [Reading(scores=prediction.scores) for prediction in outcomes.predictions]

    def f1_at(threshold):
        predictions = predictions_from(outcomes.examples, readings, threshold=threshold, at_least_one=at_least_one)
        return F1.measure(outcomes.of(outcomes.examples, predictions))["f1"]

    tuned = best_threshold(outcomes.examples, readings, at_least_one=at_least_one)
    assert f1_at(tuned) == pytest.approx(max(f1_at(n / 10) for n in range(11)))
