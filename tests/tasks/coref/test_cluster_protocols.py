"""The counts and figures of cross-document ECB+ and LitBank."""

from collections import Counter
from functools import cache
from math import comb
from pathlib import Path

import pytest

import bench_harness as bench
from bench_harness.testing import check_task
from bench_tasks.coref import litbank
from bench_tasks.coref.ecb import corpus, cross
from bench_tasks.coref.formats.raw import Raw
from support import examples_of, read_csv, reference

TASKS = {"event": "ecb-cross-events", "entity": "ecb-cross"}
OFFICIAL_NAMES = {"muc": "muc", "bcub": "b_cubed", "ceafe": "ceaf_e"}
_ARTICLES = {}


@pytest.fixture(autouse=True)
def read_the_corpus_once(monkeypatch):
    def load(sources, split, *, validated_only):
        if split not in _ARTICLES:
            _ARTICLES[split] = corpus.load_articles(sources, split, validated_only=validated_only)
        return _ARTICLES[split]

    monkeypatch.setattr(cross, "load_articles", load)


@cache
def examples(task, split="test", **options):
    return examples_of(task, split, **options)


@cache
def reference_mentions():
    return {(x["document"], x["m_id"]): x for x in read_csv(reference("ecb-clusters/mentions.csv"))}


def measured(examples, predictions, **options):
    return bench.Context().metric("clusters", options).measure(bench.Outcomes.of(examples, predictions))


def conll(examples, predictions, **options):
    return round(100 * measured(examples, predictions, **options)["conll_f1"], 2)


def grouped_by(key, examples):
    predictions = []
    for example in examples:
        chains = {}
        for document in example.inputs["documents"]:
            for span in document.mentions:
                chains.setdefault(key(document, span), []).append([document.id, span.first, span.last])
        predictions.append(bench.Prediction(id=example.id, labels=(), structure={"chains": list(chains.values())}))
    return predictions


def string(document, span):
    return " ".join(document.tokens[span.first : span.last + 1]).lower()


def lemma(document, span):
    return reference_mentions()[document.id, span.id]["head_lemma"]


def imported(task, file, examples):
    return bench.Context().task(task).readers()["clusters"](reference(file), examples).predictions


def assert_official(response, ours):
    table = bench.read_table(reference("conll-scorer-results.tsv"))
    rows = [row.values for row in table.rows if row.values["response"] == response]
    assert len(rows) == 3
    for row in rows:
        for part in ("recall", "precision"):
            fraction = float(row[f"{part}_numerator"]) / float(row[f"{part}_denominator"])
            assert ours[f"{OFFICIAL_NAMES[row['metric']]}_{part}"] == pytest.approx(fraction, abs=1e-9)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("ecb-cross", {}),
        ("ecb-cross-events", {"scope": "corpus"}),
        ("litbank", {"mentions": "predicted", "fold": 3}),
    ],
)
def test_the_contract(task, options):
    check_task(task, options=options, sample=True)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("kind", "split", "counts"),
    [
        ("event", "train", (25, 50, 574, 3808, 1527, 1116, 185_493, 15_211)),
        ("event", "dev", (8, 16, 196, 1245, 409, 280, 56_534, 5881)),
        ("event", "test", (10, 20, 206, 1780, 805, 623, 93_942, 6894)),
        ("entity", "train", (25, 50, 574, 4758, 1286, 814, 284_378, 39_046)),
        ("entity", "dev", (8, 16, 196, 1476, 330, 205, 75_047, 11_994)),
        ("entity", "test", (10, 20, 206, 2055, 608, 412, 113_688, 18_010)),
    ],
)
def test_ecb_has_the_counts_and_the_chains_of_the_field(kind, split, counts):
    found = examples(TASKS[kind], split, scope="gold-subtopic")
    documents = [document for example in found for document in example.inputs["documents"]]
    ids = {(document.id, span.first, span.last): span.id for document in documents for span in document.mentions}
    chains = {}
    for example in found:
        for name, chain in zip(example.structure["ids"], example.structure["chains"], strict=True):
            chains.setdefault(name, set()).update((mention[0], ids[tuple(mention)]) for mention in chain)
    sizes = list(map(len, chains.values()))
    within = sum(comb(sum(map(len, example.structure["chains"])), 2) for example in found)
    shape = (len({example.group for example in found}), len(found), len(documents))
    assert (*shape, sum(sizes), len(sizes), sizes.count(1), within, sum(comb(n, 2) for n in sizes)) == counts

    expected = {}
    for key, row in reference_mentions().items():
        if (row["kind"], row["split"]) == (kind, split):
            expected.setdefault(row["chain"], set()).add(key)
    assert set(map(frozenset, chains.values())) == set(map(frozenset, expected.values()))


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("kind", "scope", "pairs", "best", "by_lemma", "by_string"),
    [
        ("event", "subtopic", 93_878, 99.57, (76.72, 64.70), (73.99, 59.82)),
        ("event", "gold-subtopic", 93_942, 99.94, (77.29, 65.39), (74.47, 60.31)),
        ("event", "topic", 180_747, 100, (72.47, 59.29), (71.43, 56.04)),
        ("event", "corpus", 1_583_310, 100, (60.92, 49.95), (65.24, 50.55)),
        ("entity", "subtopic", None, 96.95, (67.62, 57.99), (63.68, 51.52)),
        ("entity", "gold-subtopic", None, 97.03, (67.90, 58.22), (63.81, 51.63)),
        ("entity", "topic", None, 99.82, (67.01, 58.04), (64.61, 53.17)),
        ("entity", "corpus", None, 100, (60.74, 53.74), (61.96, 51.07)),
    ],
)
def test_the_figures_of_each_scope(kind, scope, pairs, best, by_lemma, by_string):
    found = examples(TASKS[kind], scope=scope)
    assert pairs in (None, sum(comb(sum(map(len, x.structure["chains"])), 2) for x in found))
    within_scope = [bench.Prediction(id=x.id, labels=(), structure={"chains": x.structure["chains"]}) for x in found]
    assert conll(found, within_scope) == best
    for key, figures in ((lemma, by_lemma), (string, by_string)):
        predictions = grouped_by(key, found)
        assert (conll(found, predictions), conll(found, predictions, singletons=False)) == figures


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("kind", "file", "response", "lea", "figure"),
    [
        ("event", "ahmed-2023/evt_gold_lh_oracle_test.keyfile", "ahmed-lh-oracle", 72.88, 81.89),
        ("event", "ahmed-2023/evt_gold_lh_test.keyfile", "ahmed-lh", 64.77, 76.32),
        ("event", "ahmed-2023/evt_gold_dpos_0.5_lh_oracle_test.keyfile", "ahmed-dpos-lh-oracle", 79.43, 87.37),
        ("event", "events-lemma.conll", "events-lemma", 63.86, 76.72),
        ("entity", "entities-lemma.conll", "entities-lemma", 51.38, 67.62),
    ],
)
def test_released_clusters_score_as_in_the_official_scorer(kind, file, response, lea, figure):
    found = examples(TASKS[kind], scope="subtopic")
    predictions = imported(TASKS[kind], f"ecb-clusters/{file}", found)
    ours = measured(found, predictions)
    assert_official(response, ours)
    assert (round(100 * ours["lea_f1"], 2), round(100 * ours["conll_f1"], 2)) == (lea, figure)
    if response.endswith("lemma"):
        assert_official(f"{response}-no-singletons", measured(found, predictions, singletons=False))


@pytest.mark.real_data
@pytest.mark.parametrize(("kind", "floor"), [("event", 38.77), ("entity", 27.44)])
def test_leaving_every_mention_alone_is_the_floor(kind, floor):
    found = examples(TASKS[kind], scope="subtopic")
    task = bench.Context().task(TASKS[kind])
    assert conll(found, [task.do_nothing(example.item) for example in found]) == floor


@pytest.mark.real_data
def test_the_ten_folds_of_litbank_test_each_document_once():
    found = [example for fold in range(10) for example in examples("litbank", fold=fold)]
    documents = {example.inputs["documents"][0] for example in found}
    sizes = Counter(len(chain) for example in found for chain in example.structure["chains"])
    assert (len(documents), sum(len(x.tokens) for x in documents)) == (100, 210_532)
    assert sum(len(set(x.sentences)) for x in documents) == 8562
    assert (sum(len(x.mentions) for x in documents), sizes.total(), sizes[1]) == (29_103, 7927, 5763)
    assert sum(comb(len(x.mentions), 2) for x in documents) == 4_354_026
    assert_official("litbank-all-same-string", measured(found, grouped_by(string, found)))
    assert conll(found, grouped_by(lambda *_: 0, found)) == 36.95


@pytest.mark.real_data
def test_fold_0_of_litbank():
    splits = [examples("litbank", "dev", fold=0), examples("litbank", fold=0)]
    assert [sum(len(x.inputs["documents"][0].mentions) for x in split) for split in splits] == [3053, 2832]
    hidden = examples("litbank", mentions="predicted")
    assert not any(example.inputs["documents"][0].mentions for example in hidden)
    predictions = imported("litbank", "litbank/fold0-test-same-string.conll", hidden)
    assert_official("litbank-fold0-same-string", measured(hidden, predictions))
    assert (conll(hidden, predictions), conll(hidden, predictions, singletons=False)) == (67.31, 50.85)


@pytest.mark.real_data
def test_no_fold_of_litbank_trains_on_what_it_scores(monkeypatch):
    document = Raw(name="", tokens=["word"], sentences=[0])
    monkeypatch.setattr(litbank, "read_documents", lambda path: [document])
    for fold in (0, 5):
        train, dev, test = ({x.id for x in examples_of("litbank", y, fold=fold)} for y in ("train", "dev", "test"))
        assert (len(train), len(dev), len(test), len(train | dev | test)) == (80, 10, 10, 100)
        assert dev == {example.id for example in examples_of("litbank", "test", fold=(fold - 1) % 10)}


def test_a_run_at_corpus_scope_gets_an_interval_at_topic_scope():
    found = examples_of("ecb-cross", "test", sample=True, scope="corpus")
    predictions = grouped_by(string, found)
    bench.Context().task("ecb-cross").writers()["clusters"](Path("chains.csv"), found, predictions)
    run = bench.score("ecb-cross", "chains.csv", sample=True, options={"task.scope": "topic"})
    assert run.metrics["conll_f1"].value == pytest.approx(measured(found, predictions)["conll_f1"])
    assert run.metrics["conll_f1"].low < run.metrics["conll_f1"].high
    assert run.record.settings["scope"] == "wider than topic"
