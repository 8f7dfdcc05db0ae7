"""ECB+'s files, and text from tokens."""

import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench_harness import UserError
from bench_tasks.coref.detokenise import detokenise
from bench_tasks.coref.ecb.corpus import read_articles

ARTICLE = """<Document>
<token t_id="1" sentence="0">Ines</token><token t_id="2" sentence="0">waved</token>
<token t_id="3" sentence="1">She</token><token t_id="4" sentence="1">left</token>
<Markables>
<HUMAN_PART_PER m_id="1"><token_anchor t_id="1"/></HUMAN_PART_PER>
<ACTION_OCCURRENCE m_id="2"><token_anchor t_id="2"/></ACTION_OCCURRENCE>
<HUMAN_PART_PER m_id="3"><token_anchor t_id="3"/></HUMAN_PART_PER>
<HUMAN_PART_PER m_id="9"/>
</Markables>
<Relations>
<INTRA_DOC_COREF r_id="5"><source m_id="1"/><source m_id="3"/><target m_id="9"/></INTRA_DOC_COREF>
</Relations>
</Document>"""


def test_the_archive_and_the_folder_give_the_same_articles():
    with zipfile.ZipFile("corpus.zip", "w") as archive:
        archive.writestr("ECB+/deep/1/1_1ecb.xml", ARTICLE)
        for junk in ("__MACOSX/ECB+/1/1_2ecb.xml", "ECB+/1/._1_1ecb.xml"):
            archive.writestr(junk, "junk")
        archive.extractall("corpus")
    (article,) = read_articles(Path("corpus.zip"), "train")
    assert [article] == list(read_articles(Path("corpus"), "train"))
    ines, waved, she = article.markables
    assert ines.chain == she.chain != waved.chain and (ines.kind, waved.kind) == ("human", "event")


@pytest.mark.parametrize("declaration", ['<!ENTITY x SYSTEM "secret.txt">', '<!ENTITY x "lol">'])
def test_xml_entities_are_not_resolved(declaration):
    Path("secret.txt").write_text("hidden")
    Path("1_1ecb.xml").write_text(f"<!DOCTYPE Document [{declaration}]>{ARTICLE.replace('Ines', '&x;')}")
    with pytest.raises(UserError, match=r"1_1ecb\.xml is damaged") as refusal:
        list(read_articles(Path(), "train"))
    assert "hidden" not in str(refusal.value)


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("She did n't go , did she ?", "She didn't go, did she?"),
        ("`` It 's $ 5 '' -LRB- or so -RRB- .", '"It\'s $5" (or so).'),
        ("a 16 - year - old at 7 : 30", "a 16-year-old at 7:30"),
        ("http : / / example . org / a - b", "http://example.org/a-b"),
    ],
)
def test_detokenising(tokens, text):
    assert detokenise(tokens.split(), [0] * len(tokens.split()))[0] == text


@given(st.lists(st.tuples(st.sampled_from([*"a7.,'\"-/($ \t", "n't", "s", "word", "two words"]), st.booleans())))
def test_every_token_keeps_its_span(pairs):
    tokens, sentences = [token for token, _ in pairs], [sum(x for _, x in pairs[: n + 1]) for n in range(len(pairs))]
    text, offsets = detokenise(tokens, sentences)
    assert [text[start:end] for start, end in offsets] == [token.strip() for token in tokens]
    assert list(offsets) == sorted(offsets)
