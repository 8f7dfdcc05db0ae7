"""What the systems and prompters that cluster mentions share: the scope of a search, and linking by scores."""

import heapq
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from bench_harness import Document, Item, Span, UserError

Linkage = Literal["average", "single", "complete", "best-antecedent"]
Link = tuple[float, int, int]
"""A score, and the positions of the two mentions whose chains it joins."""

SENTENCES_BETWEEN_DOCUMENTS = 10
"""In joined documents sentence numbers jump by this, so that no rule takes two documents' sentences for neighbours."""

NEEDS_MENTIONS = (
    "this system groups the mentions that it is given, and these documents come with none. "
    "Set task.mentions=gold, or use a system that finds its own, such as corenlp."
)


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The documents within which links are sought, joined into one. A mention is known by its position there."""

    document: Document
    places: tuple[tuple[str, int, int], ...]
    """For each mention, the id of the document that it comes from, and its first and last token there."""

    def structure(self, chain_of_each: Iterable[Hashable]) -> dict[str, Any]:
        """The task's structure, from a name for the chain of each mention."""
        chains: dict[Hashable, list[list[Any]]] = {}
        for place, chain in zip(self.places, chain_of_each, strict=True):
            chains.setdefault(chain, []).append(list(place))
        return {"chains": list(chains.values())}

    def linked(self, links: Iterable[Link], threshold: float) -> dict[str, Any]:
        """The task's structure, once the links that reach the threshold are made."""
        return self.structure(components(len(self.places), [(i, j) for score, i, j in links if score >= threshold]))

    def chain_numbers(self, structure: Mapping[str, Any]) -> list[int]:
        """A number for each mention's chain in a structure. A mention that it leaves out stands alone."""
        numbers = {}
        for number, chain in enumerate(structure["chains"]):
            for mention in chain:
                numbers[tuple(mention[:3])] = number
        return [numbers.get(place, -1 - position) for position, place in enumerate(self.places)]


def documents_of(item: Item) -> tuple[Document, ...]:
    """The documents of a cluster task's item."""
    documents = item.inputs.get("documents")
    if not isinstance(documents, tuple | list) or not all(isinstance(part, Document) for part in documents):
        raise UserError("this system needs a task whose input is `documents`, as in litbank or `kind: clusters`.")
    return tuple(documents)


def scope_of(item: Item) -> Scope:
    """The scope of a cluster task's item."""
    return _join(documents_of(item))


def require_mentions(items: Iterable[Item]) -> None:
    """Refuse items of which none comes with a mention."""
    if not any(document.mentions for item in items for document in documents_of(item)):
        raise UserError(NEEDS_MENTIONS)


@lru_cache(maxsize=8)
def _join(documents: tuple[Document, ...]) -> Scope:
    places = tuple((document.id, span.first, span.last) for document in documents for span in document.mentions)
    if len(documents) == 1:
        return Scope(document=documents[0], places=places)
    text = ""
    offsets: list[tuple[int, int]] = []
    sentences: list[int] = []
    mentions: list[Span] = []
    for document in documents:
        if text:
            text += "\n\n"
        shift = len(offsets)
        first_sentence = sentences[-1] + SENTENCES_BETWEEN_DOCUMENTS if sentences else 0
        for span in document.mentions:
            name = f"{document.id}/{span.id}"
            mentions.append(replace(span, id=name, first=span.first + shift, last=span.last + shift))
        offsets += [(start + len(text), end + len(text)) for start, end in document.offsets]
        sentences += [number + first_sentence for number in document.sentences]
        text += document.text
    joined = Document(
        id=f"{documents[0].id} and {len(documents) - 1} more" if documents else "",
        text=text,
        offsets=tuple(offsets),
        sentences=tuple(sentences),
        mentions=tuple(mentions),
    )
    return Scope(document=joined, places=places)


def components(size: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `size` mentions, a number that it shares with all that the pairs connect it to."""
    parents = list(range(size))

    def root(position: int) -> int:
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    for first, second in pairs:
        parents[root(first)] = root(second)
    return [root(position) for position in range(size)]


def link(scores: Mapping[tuple[int, int], float], linkage: Linkage) -> list[Link]:
    """The links that agglomerative clustering makes, from the scores of (earlier, later) mentions.

    Those that reach a threshold give the chains at that threshold. A pair that has no score has no say, and two chains
    with no scored pair between them stay apart.
    """
    if linkage != "best-antecedent":
        return _agglomerate(scores, linkage)
    best: dict[int, Link] = {}
    for (earlier, later), score in scores.items():
        candidate = (score, earlier, later)
        best[later] = max(best.get(later, candidate), candidate)
    return list(best.values())


@dataclass(frozen=True, slots=True)
class _Evidence:
    """The score of joining two chains, and the number of scored pairs that it rests on."""

    score: float
    pairs: int

    def pooled(self, other: "_Evidence", linkage: Linkage) -> "_Evidence":
        pairs = self.pairs + other.pairs
        if linkage == "single":
            return _Evidence(max(self.score, other.score), pairs)
        if linkage == "complete":
            return _Evidence(min(self.score, other.score), pairs)
        return _Evidence(self.score + (other.score - self.score) * other.pairs / pairs, pairs)


def _agglomerate(scores: Mapping[tuple[int, int], float], linkage: Linkage) -> list[Link]:
    """A chain goes by the position of one of its mentions. The queue keeps outdated entries, which are skipped."""
    between: dict[int, dict[int, _Evidence]] = {}
    for (first, second), score in scores.items():
        evidence = _Evidence(score, 1)
        between.setdefault(first, {})[second] = evidence
        between.setdefault(second, {})[first] = evidence
    queue = [(-score, first, second) for (first, second), score in scores.items()]
    heapq.heapify(queue)

    links = []
    while queue:
        negated, first, second = heapq.heappop(queue)
        current = between.get(first, {}).get(second)
        if current is None or current.score != -negated:
            continue
        links.append((current.score, first, second))
        absorbed, kept = sorted((first, second), key=lambda chain: len(between[chain]))
        for other, evidence in between.pop(absorbed).items():
            del between[other][absorbed]
            if other == kept:
                continue
            if other in between[kept]:
                evidence = evidence.pooled(between[kept][other], linkage)
            between[kept][other] = evidence
            between[other][kept] = evidence
            heapq.heappush(queue, (-evidence.score, min(kept, other), max(kept, other)))
    return links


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


def texts_at(document: Document, extents: Iterable[tuple[int, int]]) -> Sequence[str]:
    """The document's text between each start and end."""
    return [document.text[start:end] for start, end in extents]
