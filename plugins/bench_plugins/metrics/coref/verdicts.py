"""How a system's chains differ from the gold, in words and as spans to colour."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, zip_longest

from bench_harness import Document, Mark, Verdict, some
from bench_plugins.metrics.coref.matching import Chain, Matched, Place


def verdict(matched: Matched, documents: Sequence[Document]) -> Verdict:
    """The splits, merges, and missed and extra mentions of one example."""
    quote = _Quoter(documents)
    key = quote.in_reading_order(matched.key)
    response = quote.in_reading_order(matched.response)
    gold = {place: number for number, chain in enumerate(key, 1) for place in chain}
    numbers = _numbers_after_gold(response, gold)
    predicted = {place: number for number, chain in zip(numbers, response, strict=True) for place in chain}
    found = {
        "split": [f"gold chain {gold[first]} is cut into {parts}" for first, parts in _divided(key, predicted, quote)],
        "merge": [f"chain {predicted[first]} joins {parts}" for first, parts in _divided(response, gold, quote)],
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
    # The kinds take turns, so that a view which shows the first few notes shows the worst of each.
    notes_by_kind = [[f"{kind}: {note}" for note in found[kind]] for kind in kinds]
    notes = tuple(note for turn in zip_longest(*notes_by_kind) for note in turn if note)
    return Verdict(right=not kinds, kinds=kinds, notes=notes, marks=tuple(marks))


def _numbers_after_gold(response: Sequence[Chain], gold: Mapping[Place, int]) -> list[int]:
    """A number for each response chain.

    A chain takes the number of the gold chain with which it shares most, if that is still free. Otherwise it gets a new
    number.
    """
    shared = Counter((i, gold[place]) for i, chain in enumerate(response) for place in chain if place in gold)
    numbers: dict[int, int] = {}
    taken = set()
    for (i, number), _ in shared.most_common():
        if i not in numbers and number not in taken:
            numbers[i] = number
            taken.add(number)
    new_numbers = count(max(gold.values(), default=0) + 1)
    return [numbers.get(i) or next(new_numbers) for i in range(len(response))]


class _Quoter:
    """Orders and quotes the mentions of an example's documents."""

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


def _divided(chains: Sequence[Chain], others: Mapping[Place, int], quote: _Quoter) -> Iterator[tuple[Place, str]]:
    """For each chain that the other side puts in several: its first mention, and its largest parts in words."""
    for chain in sorted(chains, key=len, reverse=True):
        parts: dict[int, Chain] = {}
        for place in chain:
            if place in others:
                parts.setdefault(others[place], []).append(place)
        if len(parts) > 1:
            largest_first = sorted(parts.values(), key=len, reverse=True)
            quoted = some(f"{quote.text(part[0])} ×{len(part)}" for part in largest_first)
            yield chain[0], f"{len(parts)} parts: {quoted}"
