import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

import bench_harness as bench
from bench_harness.testing import check_metric
from bench_plugins.metrics.coref.clusters import chain_counts
from bench_tasks.coref.formats import read_clusters
from support import examples_of, outcomes_of, read_csv, reference, write_lines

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


@pytest.mark.parametrize("name", CONTEXT.registry.names("metric"))
def test_the_contract(name):
    check_metric(name, "ecb" if name == "clusters" else "openpi")


def chain_scores(key, response):
    values = CONTEXT.metric("clusters").from_counts(chain_counts(key, response)[None])
    return {name: value[0] for name, value in values.items()}


def test_lea_on_the_example_of_moosavi_and_strube():
    ours = chain_scores([set("abc"), set("defg")], [set("ab"), set("cd"), set("fghi")])
    assert (ours["lea_recall"], ours["lea_precision"]) == pytest.approx((5 / 21, 1 / 3))


def test_cluster_metrics_need_every_pair_and_give_gold_full_marks():
    rows = [{"id": x.id, "labels": x.labels} for x in examples_of("ecb", "test", sample=True, max_gap=None)]
    choices = {"sample": True, "metrics": ["clusters"]}
    run = bench.score("ecb", write_lines("p.jsonl", rows), options={"task.max_gap": None}, **choices)
    assert run.metrics["conll_f1"].value == pytest.approx(1) == run.metrics["lea_f1"].value
    with pytest.raises(bench.UserError, match=r"task\.max_gap=none"):
        bench.run("ecb", model="sieve", options={"task.max_gap": 0}, **choices)


@pytest.mark.real_data
def test_cluster_metrics_equal_the_official_scorer():
    def chains(file):
        found = {}
        for name, markables in read_clusters(reference("conll-scorer") / file):
            for markable in markables:
                found.setdefault((name, markable.chain), []).append((name, markable.id))
        return list(found.values())

    compared = 0
    for case in json.loads(reference("conll-scorer/expected.json").read_text()):
        sides = []
        for file in (case["key_file"], case["response_file"]):
            copy = Path("case.conll").resolve()
            copy.write_bytes((reference("conll-scorer") / file).read_bytes())
            sides.append(chains(copy))
        mentions = [mention for chain in sides[1] for mention in chain]
        if len(set(mentions)) < len(mentions):
            continue  # Chains that are built from pairs never repeat a mention.
        ours = chain_scores(*(list(map(set, side)) for side in sides))
        for theirs, name in (("muc", "muc"), ("bcub", "b_cubed"), ("ceafe", "ceaf_e")):
            for part, value in case["expected"].get(theirs, {}).items():
                assert ours[f"{name}_{part}"] == pytest.approx(value, abs=1e-4), (case["id"], name, part)
                compared += 1
    assert compared == 135  # All but the three cases that repeat a mention.


@pytest.mark.real_data
def test_the_streamlining_row_of_the_paper():
    rows = read_csv(reference("who-is-who/streamlining-pairs.csv"))
    gold, predicted, scores = (np.array([[float(x[key])] for x in rows]) for key in ("label", "pred", "pred_proba"))
    ours = measure(outcomes_of(gold, predicted, scores, kind="binary"), "accuracy", "f1", "balanced-accuracy", "auc")
    assert [round(value, 3) for value in ours.values()][:6] == [0.935, 0.871, 0.186, 0.307, 0.592, 0.787]
