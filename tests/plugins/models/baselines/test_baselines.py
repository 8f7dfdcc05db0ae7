import numpy as np
import pytest

import bench_harness as bench
from bench_harness.testing import check_model
from bench_plugins.models.coref.pair_features import close_chains
from bench_plugins.models.coref.sieve import PASSES, resolve
from bench_tasks.coref.pairs import Annotated, Markable
from support import verb_task, write_card, write_lines


@pytest.mark.parametrize(
    ("name", "task"),
    [(name, task) for name in ("majority", "random", "logreg") for task in ("piglet", "ecb")]
    + [(name, task) for name in ("sieve", "string-match") for task in ("ecb", "ecb-events", "wsc")],
)
def test_the_contract(name, task):
    check_model(name, task)


@pytest.mark.parametrize("name", ["streamline", "e2e-coref", "pair-features", "label-match"])
def test_the_contract_with_an_encoder(name, tiny):
    check_model(name, "openpi-ood" if name == "label-match" else "ecb", options={"encoder": tiny("encoder")})


def test_logreg_equals_scikit_learns_chain():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.multioutput import ClassifierChain

    card = verb_task()
    run = bench.run(card, model="logreg", options={"model.chain": True})
    train, test = (list(bench.prompts(card, prompter="zero", split=split)) for split in ("train", "test"))
    vectoriser = TfidfVectorizer(ngram_range=(1, 3))
    gold = [[name in line["target"] for name in run.outcomes.labels] for line in train]
    chain = ClassifierChain(LogisticRegression(C=4, solver="liblinear"))
    chain.fit(vectoriser.fit_transform(line["prompt"] for line in train), np.array(gold))
    theirs = chain.predict_proba(vectoriser.transform(line["prompt"] for line in test))
    assert run.outcomes.scores == pytest.approx(theirs, abs=1e-3)


def test_an_ensemble_is_the_weighted_mean_of_its_members():
    card = verb_task()
    logreg, majority = (bench.run(card, model=name).outcomes.scores for name in ("logreg", "majority"))
    options = {"model.members": "{logreg: {}, majority: {}}", "model.weights": "3,1"}
    assert bench.run(card, model="ensemble", options=options).outcomes.scores == pytest.approx(
        (3 * logreg + majority) / 4
    )


@pytest.mark.parametrize(
    ("members", "weights", "cause"),
    [
        ("{logreg: {}}", "1", "two or more model.members"),
        ("{logreg: {}, majority: {}}", "1,2,3", "one weight for each of the 2 model.members"),
        ("{logreg: {}, majority: {}}", "1,0", "must be above zero"),
    ],
)
def test_an_ensemble_names_what_is_wrong_with_its_options(members, weights, cause):
    with pytest.raises(bench.UserError, match=cause):
        bench.run(verb_task(), model="ensemble", options={"model.members": members, "model.weights": weights})


def test_the_contract_of_label_match_with_questions(tiny):
    questions = {tiny("masked"): "{context} Its {blank}.", tiny("t5"): "{context} What changes?"}
    check_model("label-match", "openpi-ood", options={"encoder": tiny("encoder"), "questions": questions})


@pytest.mark.hub
@pytest.mark.parametrize("questions", [{}, {"google/flan-t5-small": "{text} What is this about?"}])
def test_label_match_names_labels_that_training_lacks(questions):
    seen = {"Boil the soup.": "temperature", "Carry it upstairs.": "location", "Paint it green.": "colour"}
    seen |= {"Freeze it.": "temperature", "Drive to town.": "location", "Dye it red.": "colour"}
    unseen = {"Turn the music up loud.": "sound", "Pay ten dollars for it.": "price"}
    files = {
        split: write_lines(f"{split}.jsonl", [{"text": text, "label": label} for text, label in rows.items()])
        for split, rows in (("train", seen), ("test", unseen))
    }
    card = write_card(data=files, inputs=["text"], label="label", kind="one-of")
    options = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "questions": questions, "asked": 1}
    run = bench.run(card, model="label-match", options={"model": options})
    assert run.metrics["accuracy"].value == 1


def chains(text, off=()):
    """Mentions are in brackets, with underscores between their words."""
    tokens, markables = [], []
    for word in text.split():
        words = word.strip("[]").split("_")
        if word.startswith("["):
            markables.append(Markable(id=word, first=len(tokens), last=len(tokens) + len(words) - 1, chain=""))
        tokens += words
    document = Annotated.of("d", tokens, [0] * len(tokens), markables).document
    return resolve(document, off).chain


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("relative-pronoun", "Police met a [farmer] [who] had called"),
        ("name-part", "Today [Ines_Valdor] resigned , and later [Valdor] left town"),
        ("apposition", "Today [Ines_Valdor] , the [mayor] , resigned"),
        ("late-name", "A [woman] was hurt , and [Ines_Valdor] , 59 , is in hospital"),
        ("personal-pronoun", "Today [Ines_Valdor] said that [she] had resigned"),
    ],
)
def test_each_pass_links_its_case_and_can_be_turned_off(name, text):
    assert 0 in chains(text)[1]
    assert 0 in chains(text, tuple(set(PASSES) - {name}))[1]
    assert 0 not in chains(text, tuple(PASSES))[1]


def test_closure_lifts_a_pair_that_a_path_joins():
    closed = close_chains([(0, 1), (1, 2), (0, 2)], np.array([0.9, 0.8, 0.1]), 0.5)
    assert closed == pytest.approx([0.9, 0.8, (0.1 + 0.72) / 2])


def scores(run, *names):
    return [round(run.metrics[name].value, 3) for name in names]


@pytest.mark.real_data
def test_the_papers_logreg_on_piglet():
    assert bench.run("piglet", model="logreg").metrics["f1"].value == pytest.approx(0.879, abs=0.003)


@pytest.mark.real_data
def test_the_baselines_of_openpi():
    assert scores(bench.run("openpi", model="majority"), "precision", "recall", "f1") == [0.406, 0.295, 0.342]
    assert bench.run("openpi", model="logreg").metrics["f1"].value >= 0.39
    better = bench.run("openpi", model="logreg", options={"model.features": "fields", "decision.at_least_one": True})
    assert better.metrics["f1"].value >= 0.45


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("match", "figures"),
    [("string", [0.927, 0.794, 0.080, 0.146, 0.539]), ("last-word", [0.931, 0.806, 0.148, 0.251, 0.573])],
)
def test_string_match_on_ecb(match, figures):
    run = bench.run("ecb", model="string-match", split="dev", options={"model.match": match})
    assert scores(run, "accuracy", "precision", "recall", "f1", "balanced_accuracy") == figures


@pytest.mark.real_data
def test_the_sieve_on_ecb():
    assert bench.run("ecb", model="sieve").metrics["f1"].value >= 0.55
