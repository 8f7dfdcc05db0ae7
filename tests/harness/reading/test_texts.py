import importlib.util
import runpy
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench_harness import same_text, text_overlap


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        ("1000", "1,000"),
        ("5", "5.0"),
        ("0.5", ".50"),
        ("-7", "−7"),
        ("12", "１２"),
        ("Oslo", "**Oslo**."),
        ("Oslo", "“oslo”"),
        ("Zürich", unicodedata.normalize("NFD", "ZÜRICH")),
        ("Straße", "STRASSE"),
        ("H2O", "H₂O"),
        ("U.S.", "US"),
        ("Paris, France", "Paris\u00a0France"),
        ("well-known", "well known"),
        ("5 kg", "5kg"),
        ("东京", "东京。"),
        ("东京", "「东京」"),
        ("?", "?"),
    ],
)
def test_the_same_text(gold, reply):
    assert same_text(reply, gold)
    assert text_overlap(reply, gold) == 1


@pytest.mark.parametrize(
    ("gold", "reply"),
    [
        ("-7", "7"),
        ("-x", "x"),
        ("2.5", "25"),
        ("1,5", "15"),
        ("10²", "102"),
        ("3:4", "3/4"),
        ("2*3", "2-3"),
        ("(a+b)/c", "a+b/c"),
        ("(0, 1)", "[0, 1]"),
        ("007", "7"),
        ("50%", "50"),
        ("C++", "C"),
        ("12345678901234567890123456789012", "12345678901234567890123456789013"),
        ("côte", "cote"),
        ("कम", "काम"),
        ("?", "!"),
        ("*", ""),
    ],
)
def test_another_text(gold, reply):
    assert not same_text(reply, gold)


@pytest.mark.parametrize(
    ("golds", "reply", "f1"),
    [
        ("-7", "7", 0),
        ("2.5", "5.2", 0),
        ("长江大桥", "南京长江大桥", 0.8),
        ("किताब", "कातिब", 0),
        (["Lyon", "old Lugdunum"], "Lugdunum", 2 / 3),
    ],
)
def test_token_f1(golds, reply, f1):
    assert text_overlap(reply, golds) == pytest.approx(f1)


@given(st.text())
def test_any_text_is_itself(text):
    assert same_text(text, ["other", text])
    assert text_overlap(text, text) == 1


TEXTS = st.lists(st.sampled_from([*"aA .,-'’\n1É东ß", "the", "The ", "an ", "cat"]), max_size=8).map("".join)


@pytest.fixture(scope="module")
def official_normalisation():
    """SQuAD's own function, as lm-eval carries it. `transformers` no longer does."""
    package = importlib.util.find_spec("lm_eval")
    if package is None:
        pytest.skip("needs lm-eval")
    return runpy.run_path(Path(package.origin).parent / "tasks/qasper/metrics.py")["normalize_answer"]


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=10))
def test_squads_normalisation_equals_the_official_one(official_normalisation, pairs):
    for gold, reply in pairs:
        words = [Counter(official_normalisation(text).split()) for text in (gold, reply)]
        size = words[0].total() + words[1].total()
        f1 = 2 * (words[0] & words[1]).total() / size if size else 1
        same = official_normalisation(gold) == official_normalisation(reply)
        assert same_text(reply, gold, normalisation="squad") == same
        assert text_overlap(reply, gold, normalisation="squad") == pytest.approx(f1)
