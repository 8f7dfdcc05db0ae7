"""Users' own coreference files, and other systems' chains."""

from pathlib import Path

import pytest

import bench_harness as bench
from support import examples_of, write_card, write_lines

SENTENCES = [["Ines", "Valdor", "met", "Tom", "."], ["She", "waved", "."], ["He", "left", "."]]
DOCUMENT = {"doc_key": "story_0", "sentences": SENTENCES, "clusters": [[[0, 1], [5, 5]], [[3, 3], [8, 8]]]}
CHAINS = [["(0", "0)", "-", "(1)", "-"], ["(0)", "-", "-"], ["(1)", "-", "-"]]
CONLL = "#begin document (story); part 000\n{}#end document\n".format(
    "".join(
        "".join(f"story 0 {n} {word} X * {chain}\n" for n, (word, chain) in enumerate(zip(*sentence, strict=True)))
        + "\n"
        for sentence in zip(SENTENCES, CHAINS, strict=True)
    )
)


def pairs(file, **options):
    examples = examples_of(write_card(data={"test": str(file)}), "test", **options)
    return [(x.id, x.inputs["text"], x.inputs["a"].text, x.inputs["b"].text, bool(x.labels)) for x in examples]


def test_both_formats_are_paired_as_ecb_is():
    Path("story.conll").write_bytes(CONLL.replace("\n", "\r\n").encode("utf-8-sig"))
    found = pairs(write_lines("story.jsonl", [DOCUMENT]))
    assert found == pairs("story.conll")
    assert [row[2:] for row in found] == [
        ("Ines Valdor", "Tom", False),
        ("Ines Valdor", "She", True),
        ("Tom", "She", False),
        ("She", "He", False),
    ]
    assert found[1][1] == "Ines Valdor met Tom. She waved."
    assert len(pairs("story.conll", max_gap=None)) == 6


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("* 0)", "* -", "opened and never closed"),
        ("* (0\n", "* -\n", "line 3: a mention of chain 0 is closed and was never opened"),
        ("#end document\n", "", "no `#end document`"),
        ("* (0)", "* x", "line 8: the last column"),
    ],
)
def test_a_bad_conll_file_is_explained(old, new, message):
    Path("story.conll").write_text(CONLL.replace(old, new))
    with pytest.raises(bench.UserError, match=message):
        pairs("story.conll")


def test_a_mention_outside_its_document_is_explained():
    with pytest.raises(bench.UserError, match=r"line 1: .* 8 to 11 is outside"):
        pairs(write_lines("story.jsonl", [{**DOCUMENT, "clusters": [[[8, 11]]]}]))


@pytest.mark.parametrize(("span", "recall"), [([0, 2], 1), ([1, 2], 0)])
def test_a_systems_mention_must_cover_more_than_half_of_a_gold_one(span, recall):
    card = write_card(data={"test": write_lines("story.jsonl", [DOCUMENT])})
    guesses = [
        {"doc_key": "story_0", "predicted_clusters": [[span, [5, 5]]]},
        {"doc_key": "x", "predicted_clusters": []},
    ]
    run = bench.score(card, write_lines("p.jsonl", guesses), reader="clusters")
    assert run.metrics["recall"].value == recall and run.record.problems["unknown documents"] == ["x"]
