import json
import os
import time
from urllib.parse import parse_qs, urlsplit

import pytest

import bench_harness as bench
from support import reference, write_card, write_lines


def run(url, sentences, clusters, **options):
    card = write_card(data={"test": write_lines("d.jsonl", [{"sentences": sentences, "clusters": clusters}])})
    settings = {"model": {"url": url, **options}, "task.max_gap": None}
    return bench.run(card, model="corenlp", options=settings)


def test_one_request_for_a_document_and_the_papers_alignment(serve):
    requests = []

    def corenlp(request, body):
        requests.append((request.headers["Content-Type"], parse_qs(urlsplit(request.path).query), body.decode()))
        chain = [{"sentNum": 1, "startIndex": 1, "endIndex": 3}, {"sentNum": 2, "startIndex": 1, "endIndex": 2}]
        half = [{"sentNum": 1, "startIndex": 5, "endIndex": 6}, {"sentNum": 2, "startIndex": 3, "endIndex": 4}]
        sentences = [{"tokens": line.split(" ")} for line in body.decode().split("\n")]
        return 200, json.dumps({"sentences": sentences, "corefs": {"1": chain, "2": half}}).encode(), {}

    sentences = [["Ada", "Van Dorn", "Jr", "likes", "modern", "C++"], [" "], ["She", "writes", "it"]]
    found = run(serve(corenlp), sentences, [[[0, 2], [7, 7]], [[4, 5], [9, 9]]])
    ((content_type, query, text),) = requests
    assert content_type == "text/plain; charset=utf-8" and "dcoref" in json.loads(query["properties"][0])["annotators"]
    assert text == "Ada Van\u00a0Dorn Jr likes modern C++\nShe writes it"
    assert [p.id.partition(":")[2] for p in found.predictions if p.labels] == ["0.2-7.7"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda *_: (500, b"Could not load the tagger", {}), "Could not load the tagger"),
        (lambda *_: (200, b"<html>", {}), "not CoreNLP's JSON"),
        (lambda *_: (200, b'{"sentences": [], "corefs": {}}', {}), "tokenised"),
        (lambda *_: time.sleep(1.6), "Raise model.timeout"),
        (lambda *_: None, "no CoreNLP server answers"),
    ],
)
def test_faults_are_explained(serve, reply, message):
    with pytest.raises(bench.UserError, match=message):
        run(serve(reply), [["Ada", "saw", "herself"]], [[[0, 0], [2, 2]]], timeout=0.1)


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["recorded", "dcoref"])
def test_a_recorded_reply_is_read_as_its_chains(serve, name):
    content = reference(f"replies/corenlp-{name}.json").read_bytes()
    reply = json.loads(content)
    sentences = [[token["word"] for token in sentence["tokens"]] for sentence in reply["sentences"]]

    def span(mention):
        start = sum(map(len, sentences[: mention["sentNum"] - 1]))
        return [start + mention["startIndex"] - 1, start + mention["endIndex"] - 2]

    clusters = [list(map(span, chain)) for chain in reply["corefs"].values()]
    assert run(serve(lambda *_: (200, content, {})), sentences, clusters).metrics["f1"].value == 1


def replying(*chains):
    """A server that finds these chains of (first, last, head) in the first sentence of every document."""

    def mention(first, last, head):
        return {"sentNum": 1, "startIndex": first + 1, "endIndex": last + 2, "headIndex": head + 1}

    def corenlp(request, body):
        sentences = [{"tokens": line.split(" ")} for line in body.decode().split("\n")]
        corefs = {str(n): [mention(*found) for found in chain] for n, chain in enumerate(chains)}
        return 200, json.dumps({"sentences": sentences, "corefs": corefs}).encode(), {}

    return corenlp


def test_a_nested_mention_aligns_with_its_own_span(serve):
    clusters = [[[0, 0], [2, 2]], [[2, 3], [5, 5]]]
    url = serve(replying([(0, 0, 0), (2, 2, 2)], [(2, 3, 3), (5, 5, 5)]))
    assert run(url, [["Ann", "called", "her", "brother", "and", "he", "came"]], clusters).metrics["f1"].value == 1


def test_its_own_mentions_are_the_answer_where_none_are_given(serve):
    options = {"model.url": serve(replying([(0, 1, 1), (2, 2, 2)])), "task.mentions": "predicted"}
    found = bench.run("litbank", model="corenlp", sample=True, options=options)
    name = found.examples[0].inputs["documents"][0].id
    assert found.predictions[0].structure == {"chains": [[[name, 0, 1, 1], [name, 2, 2, 2]]]}


def test_given_mentions_are_all_kept(serve):
    found = bench.run("ecb-cross", model="corenlp", sample=True, options={"model.url": serve(replying([(0, 1, 1)]))})
    assert found.metrics["mention_f1"].value == 1


@pytest.mark.skipif("CORENLP_URL" not in os.environ, reason="needs a CoreNLP server in CORENLP_URL")
def test_a_live_server():
    url = os.environ["CORENLP_URL"]
    sentences = [["Mary", "Smith", "left", "(", "C++", "at", "100%", ")", "."], [" "], ["She", "was", "late", "."]]
    assert run(url, sentences, [[[0, 1], [10, 10]], [[4, 4]]], timeout=200).metrics["f1"].value == 1
    options = {"model.url": url, "model.timeout": 200, "task.mentions": "predicted"}
    found = bench.run("litbank", model="corenlp", sample=True, limit=1, options=options)
    assert found.metrics["mention_recall"].value > 0.5 and found.metrics["muc_f1"].value > 0.2
