"""What scoring chains costs, and how often an interval from ten topics holds the true score.

python benchmarks/clusters.py [cost | coverage]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import bench_harness as bench
from bench_harness._stats.bootstrap import measure
from measuring import alone, verdict

TOPICS = 10
TRIALS = 4000

Key = Callable[[tuple[str, ...]], str]
SYSTEMS: dict[str, Key] = {
    "same string": lambda tokens: " ".join(tokens).lower(),
    "same last word": lambda tokens: tokens[-1].lower(),
}


def grouped(example: bench.Example, key: Key) -> bench.Prediction:
    """Mentions whose tokens have the same key are one chain."""
    chains: dict[str, list[list[str | int]]] = {}
    for document in example.inputs["documents"]:
        for span in document.mentions:
            tokens = document.tokens[span.first : span.last + 1]
            chains.setdefault(key(tokens), []).append([document.id, span.first, span.last])
    return bench.Prediction(id=example.id, labels=(), structure={"chains": list(chains.values())})


def write_litbank(folder: Path, copies: int) -> None:
    """Write a card, a key and a response for all 100 documents, each as many times as `copies`."""
    tasks = [bench.Context().task("litbank", {"fold": fold}) for fold in range(10)]
    examples = [example for task in tasks for example in task.examples("test")]
    sides = {
        "key": [bench.Prediction(id=example.id, labels=(), structure=example.structure) for example in examples],
        "response": [grouped(example, SYSTEMS["same string"]) for example in examples],
    }
    for name, predictions in sides.items():
        path = folder / f"{name}.conll"
        tasks[0].writers()["clusters"](path, examples, predictions)
        text = path.read_text(encoding="utf-8")
        renamed = (text.replace("#begin document (", f"#begin document ({copy}-") for copy in range(copies))
        path.write_text("".join(renamed), encoding="utf-8")
    (folder / "card.yaml").write_text("name: books\nkind: clusters\ndata: {test: key.conll}\n", encoding="utf-8")


def score(folder: Path) -> tuple[bench.Estimate, float, float]:
    """CoNLL F1, the seconds of CPU time, and the MB of the stored run."""
    started = time.process_time()
    run = bench.score(folder / "card.yaml", folder / "response.conll", reader="clusters")
    seconds = time.process_time() - started
    return run.metrics["conll_f1"], seconds, sum(file.stat().st_size for file in run.path.iterdir()) / 1e6


def cost() -> None:
    costs = {}
    for copies in (1, 10):
        with TemporaryDirectory() as folder:
            alone(write_litbank, Path(folder), copies)
            (f1, seconds, disk), memory = alone(score, Path(folder))
        costs[copies] = {"CPU time": seconds, "memory": memory, "disk": disk}
        print(
            f"{100 * copies} documents: CoNLL F1 {f1.value:.2%} ({f1.low:.2%} to {f1.high:.2%}), "
            f"{seconds:.1f} s of CPU time, {memory:.0f} MB of memory, {disk:.1f} MB of disk"
        )
    verdict("MB of memory", costs[1]["memory"], at_most=500)
    verdict("MB of disk", costs[1]["disk"], at_most=50)
    for name, small in costs[1].items():
        verdict(f"times the {name}, for ten times the documents", costs[10][name] / small, at_most=11)


class Counted(bench.CountMetric):
    """CoNLL F1 from counts that are already made, a row for each topic."""

    directions = {"conll_f1": "higher"}

    def __init__(self, clusters: bench.CountMetric, rows: bench.Array) -> None:
        self._clusters = clusters
        self._rows = rows

    def counts(self, outcomes: bench.Outcomes) -> bench.Array:
        return self._rows

    def from_counts(self, totals: bench.Array) -> dict[str, bench.Array]:
        return {"conll_f1": self._clusters.from_counts(totals)["conll_f1"]}


def coverage_of(name: str) -> None:
    """All 43 topics are the population, and their score is the truth. A trial draws ten, with replacement."""
    task = bench.Context().task(name, {"scope": "gold-subtopic"})
    clusters = bench.Context().metric("clusters")
    examples = [example for split in task.card.splits for example in task.examples(split)]
    topics = np.unique([example.group for example in examples], return_inverse=True)[1]
    counts = {}
    truths = {}
    for system, key in SYSTEMS.items():
        outcomes = bench.Outcomes.of(examples, [grouped(example, key) for example in examples])
        counts[system] = np.stack([np.bincount(topics, column) for column in clusters.counts(outcomes).T], axis=1)
        truths[system] = clusters.measure(outcomes)["conll_f1"]
    first, second = SYSTEMS
    truths["their difference"] = truths[first] - truths[second]

    space = task.card.space
    stand_ins = [bench.Example(id=str(n), group=str(n), inputs={}, space=space) for n in range(TOPICS)]
    outcomes = bench.Outcomes.of(stand_ins, [bench.Prediction(id=x.id, labels=()) for x in stand_ins])
    held = dict.fromkeys(truths, 0)
    for drawn in np.random.default_rng(0).integers(topics.max() + 1, size=(TRIALS, TOPICS)):
        measured = {system: measure(outcomes, [Counted(clusters, rows[drawn])]) for system, rows in counts.items()}
        intervals = {system: found.estimates["conll_f1"] for system, found in measured.items()}
        intervals["their difference"] = measured[first].change_from(measured[second], "conll_f1")
        for what, interval in intervals.items():
            held[what] += interval.low <= truths[what] <= interval.high
    for what, times in held.items():
        verdict(f"{name}, {what}: percent of intervals that hold the truth", 100 * times / TRIALS, at_least=92)


def coverage() -> None:
    for name in ("ecb-cross-events", "ecb-cross"):
        coverage_of(name)


if __name__ == "__main__":
    parts = {"cost": cost, "coverage": coverage}
    for part in sys.argv[1:] or parts:
        parts[part]()
