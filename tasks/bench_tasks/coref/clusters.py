"""Predictions from a system that finds its own mentions and chains."""

from collections.abc import Sequence
from pathlib import Path

from bench_harness import Example, Imported, Prediction
from bench_tasks.coref.formats import read_clusters


def read_predicted_clusters(path: Path, examples: Sequence[Example]) -> Imported:
    """A pair is positive if both its mentions align with one chain. Token positions must be those of the gold."""
    documents = {example.inputs["a"].document.id: example.inputs["a"].document for example in examples}
    chains: dict[str, dict[int, set[str]]] = {}
    unknown, repeated, unaligned = [], [], []
    for name, markables in read_clusters(path):
        name = name if name in documents else name.removesuffix(".xml")
        if name not in documents:
            unknown.append(name)
        elif name in chains:
            repeated.append(name)
        else:
            chains[name] = {}
            for markable in markables:
                if (index := documents[name].align(markable.first, markable.last)) is None:
                    unaligned.append(f"{name}:{markable.first}-{markable.last}")
                else:
                    chains[name].setdefault(index, set()).add(markable.chain)
    predictions = []
    for example in examples:
        a, b = example.inputs["a"], example.inputs["b"]
        if (found := chains.get(a.document.id)) is not None:
            linked = found.get(a.index, set()) & found.get(b.index, set())
            predictions.append(Prediction(id=example.id, labels=example.space.names if linked else ()))
    problems = {
        "unknown documents": unknown,
        "repeated documents, of which the first counts": repeated,
        "mentions that align with no gold mention": unaligned,
    }
    return Imported(predictions=predictions, problems=problems)
