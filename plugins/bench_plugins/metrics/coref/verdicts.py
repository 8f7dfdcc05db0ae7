"""How a system's chains differ from the gold, in words and as spans to colour."""

from collections.abc import Iterator, Mapping, Sequence

from bench_harness import Document, Mark, Verdict, some
from bench_plugins.metrics.coref.matching import Chain, Matched, Place


def verdict(matched: Matched, documents: Sequence[Document]) -> Verdict:
    """The splits, merges, and missed and extra mentions of one example. Chains are numbered in reading order."""
    quote = _Quoter(documents)
    key = quote.in_reading_order(matched.key)
    response = quote.in_reading_order(matched.response)
    gold = {place: number for number, chain in enumerate(key, 1) for place in chain}
    predicted = {place: number for number, chain in enumerate(response, 1) for place in chain}
    found = {
        "split": [f"gold chain {note}" for note in _divided(key, predicted, "is in", "chains", quote)],
        "merge": [f"chain {note}" for note in _divided(response, gold, "joins", "gold chains", quote)],
        "missed mention": [quote.located(place) for place in gold if place not in predicted],
        "extra mention": [quote.located(place) for place in predicted if place not in gold],
        "repeated mention": [quote.located(place) for place in matched.repeated],
    }
    kinds = tuple(kind for kind, notes in found.items() if notes)
    marks = [
        Mark(
            document=place.document,
            first=place.first,
            last=place.last,
            gold=str(gold.get(place, "")),
            predicted=str(predicted.get(place, "")),
        )
        for place in sorted(gold | predicted, key=quote.position)
        if quote.holds(place)
    ]
    notes = tuple(f"{kind}: {note}" for kind in kinds for note in found[kind])
    return Verdict(right=not kinds, kinds=kinds, notes=notes, marks=tuple(marks))


class _Quoter:
    """Finds mentions in an example's documents."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = {document.id: document for document in documents}
        self._order = {name: number for number, name in enumerate(self._documents)}

    def position(self, place: Place) -> tuple[int, int, int]:
        return self._order.get(place.document, len(self._order)), place.first, place.last

    def in_reading_order(self, chains: Sequence[Chain]) -> list[Chain]:
        ordered = [sorted(chain, key=self.position) for chain in chains]
        return sorted(ordered, key=lambda chain: self.position(chain[0]))

    def holds(self, place: Place) -> bool:
        document = self._documents.get(place.document)
        return document is not None and 0 <= place.first <= place.last < len(document.offsets)

    def text(self, place: Place) -> str:
        if not self.holds(place):
            return "a span outside the text"
        document = self._documents[place.document]
        start = document.offsets[place.first][0]
        end = document.offsets[place.last][1]
        return f'"{document.text[start:end]}"'

    def located(self, place: Place) -> str:
        tokens = f"token {place.first}" if place.first == place.last else f"tokens {place.first} to {place.last}"
        where = tokens if len(self._documents) == 1 else f"{tokens} of {place.document}"
        return f"{self.text(place)} ({where})"


def _divided(
    chains: Sequence[Chain], others: Mapping[Place, int], verb: str, noun: str, quote: _Quoter
) -> Iterator[str]:
    """A note on each chain whose mentions the other side puts in several. It quotes the largest parts."""
    for number, chain in enumerate(chains, 1):
        parts: dict[int, Chain] = {}
        for place in chain:
            if place in others:
                parts.setdefault(others[place], []).append(place)
        if len(parts) > 1:
            largest_first = sorted(parts.values(), key=len, reverse=True)
            quoted = some(f"{quote.text(part[0])} ({len(part)})" for part in largest_first)
            yield f"{number} {verb} {len(parts)} {noun}: {quoted}"
