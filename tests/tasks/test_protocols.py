"""The built-in tasks against the counts and rows of their protocols."""

from collections import Counter
from functools import cache

import pytest

from bench_harness import Context
from bench_harness.testing import check_task
from support import examples_of, read_csv, reference

TASKS = ("piglet", "openpi", "openpi-ood", "ecb", "ecb-events", "ecb-paper", "wsc")
read = cache(examples_of)


@pytest.mark.parametrize("task", [*TASKS, "simple"])
def test_the_contract_on_the_sample(task):
    check_task(task, sample=True)


@pytest.mark.real_data
@pytest.mark.parametrize("task", TASKS)
def test_the_contract_on_the_data(task):
    check_task(task)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("task", "split", "options", "examples", "positives"),
    [
        ("piglet", "train", {}, 5493, 6588),
        ("piglet", "dev", {}, 2730, 3381),
        ("piglet", "test", {}, 2742, 3225),
        ("openpi", "train", {}, 10903, 15364),
        ("openpi", "dev", {}, 879, 1245),
        ("openpi", "test", {}, 1980, 2720),
        ("openpi-ood", "dev", {}, 39, 39),
        ("openpi-ood", "test", {}, 249, 256),
        ("ecb", "train", {}, 15869, 1152),
        ("ecb", "dev", {}, 4347, 337),
        ("ecb", "test", {}, 7260, 554),
        ("ecb", "dev", {"validated_only": False}, 13900, 887),
        ("ecb-events", "dev", {}, 3130, 120),
        ("ecb-paper", "dev", {}, 17832, 1132),
        ("wsc", "train", {}, 554, 259),
        ("wsc", "dev", {}, 104, 38),
    ],
)
def test_counts(task, split, options, examples, positives):
    found = read(task, split, **options)
    assert (len(found), sum(len(x.labels) for x in found)) == (examples, positives)


@pytest.mark.real_data
def test_piglet_is_grouped_by_scene_and_keeps_its_seen_texts():
    assert [len({x.group for x in read("piglet", split)}) for split in ("train", "dev", "test")] == [1000, 500, 500]
    assert sum(x.tags["seen"] == "seen" for x in read("piglet", "test")) == 463
    counts = Counter(label for x in read("piglet", "train") for label in x.labels)
    assert counts == {x.name: int(x.tags["frequency"]) for x in Context().task("piglet").card.labels}


@pytest.mark.real_data
def test_openpi_keeps_empty_entities_and_its_topics():
    test = read("openpi", "test")
    assert sum(not x.inputs["entity"] for x in test) == 16
    assert sum(x.tags["topic"] == "Health" for x in test) == 1417
    assert all(x.labels for x in test)


def test_the_attributes_of_openpi():
    seen, unseen = (Context().task(name).card for name in ("openpi", "openpi-ood"))
    assert (len(seen.labels), sum(1 + len(x.synonyms) for x in seen.labels), len(unseen.labels)) == (41, 51, 42)
    assert sum(int(x.tags["frequency"]) for x in seen.labels) == 16558
    assert sum("twin" in x.tags for x in unseen.labels) == 21
    assert set(seen.space.names).isdisjoint(unseen.space.names)
    assert (unseen.fit, unseen.tune, unseen.shots) == ("openpi/train", "openpi/dev", "openpi/train")


@pytest.mark.real_data
def test_ecb_paper_equals_the_papers_rows():
    def key(x):
        window, (a, b) = x.id.rpartition("@")[2], (x.inputs[name].span.id for name in "ab")
        return f"{x.group}.xml", window, frozenset((a, b)), str(len(x.labels))

    rows = read_csv(reference("who-is-who/dev-pairs.csv"))
    theirs = [
        (x["doc_name"], x["window_first_sentence"], frozenset((x["m1_id"], x["m2_id"])), x["label_gold"]) for x in rows
    ]
    ours = read("ecb-paper", "dev")
    assert Counter(map(key, ours)) == Counter(theirs)
    assert len({x.group for x in ours}) == 172 and len({x.id.partition("@")[0] for x in ours}) == 12782


@pytest.mark.real_data
def test_the_whole_corpus_is_read():
    from bench_tasks.coref.ecb.corpus import read_articles
    from support import REAL_DATA

    articles = [x for split in ("train", "dev", "test") for x in read_articles(REAL_DATA / "cltl", split)]
    is_event = Counter(markable.kind == "event" for article in articles for markable in article.markables)
    assert (len(articles), is_event[False], is_event[True]) == (982, 17294, 15003)


def test_gold_types_reach_a_model_only_when_asked_for():
    hidden, shown = (examples_of("ecb", "dev", sample=True, gold_types=x)[0] for x in (False, True))
    assert not hidden.inputs["a"].span.kind and shown.inputs["a"].span.kind == hidden.tags["a_type"]
    assert not hasattr(hidden.item, "labels") and not hasattr(hidden.item, "tags")
