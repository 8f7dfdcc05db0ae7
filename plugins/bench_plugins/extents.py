"""Where a document's mentions and sentences lie in its text, and what they say."""

from collections.abc import Mapping
from functools import lru_cache

from bench_harness import Document, Span


@lru_cache(maxsize=64)
def sentence_extents(document: Document) -> Mapping[int, tuple[int, int]]:
    """Where each sentence starts and ends in the document's text, by its number."""
    extents: dict[int, tuple[int, int]] = {}
    for sentence, (start, end) in zip(document.sentences, document.offsets, strict=True):
        if sentence in extents:
            start = extents[sentence][0]
        extents[sentence] = (start, end)
    return extents


def extent(document: Document, span: Span) -> tuple[int, int]:
    """Where a mention starts and ends in the document's text."""
    return document.offsets[span.first][0], document.offsets[span.last][1]


def surroundings(document: Document, span: Span) -> tuple[int, int]:
    """Where the sentence of a mention starts and ends in the text, or its sentences if it runs over several."""
    extents = sentence_extents(document)
    return extents[document.sentences[span.first]][0], extents[document.sentences[span.last]][1]


def mention_tokens(document: Document) -> list[tuple[str, ...]]:
    """The tokens of each mention."""
    return [document.tokens[span.first : span.last + 1] for span in document.mentions]


def mention_texts(document: Document) -> list[str]:
    """The text of each mention."""
    extents = [extent(document, span) for span in document.mentions]
    return [document.text[start:end] for start, end in extents]


def surrounding_texts(document: Document) -> list[str]:
    """The text of each mention's `surroundings`."""
    extents = [surroundings(document, span) for span in document.mentions]
    return [document.text[start:end] for start, end in extents]
