"""The harness's own cost, with a model that answers at once, and how it grows with ten times the data."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import bench_harness as bench
from measuring import alone, timed, verdict


class Instant(bench.Model):
    kinds = frozenset({bench.Choose})

    def __init__(self, options: bench.Options, context: bench.Context) -> None: ...

    def fingerprint(self) -> dict[str, Any]:
        return {"weights": 0}  # With a fingerprint, every answer is written to the cache.

    def answer(self, queries: Sequence[bench.Query]) -> Iterator[tuple[int, bench.Answer]]:
        return ((i, bench.Answer(logprobs=[-1.0, -1.0 - i % 7 / 10])) for i in range(len(queries)))


@bench.hookimpl
def bench_models() -> list[bench.Component[bench.Model]]:
    return [bench.Component(name="instant", build=Instant)]


def few_shot_run(examples: int) -> tuple[float, int]:
    """Seconds and queries, from reading the corpus to the saved run."""
    choices = {"prompter": "qa", "model": "instant", "shots": 4, "options": {"task.validated_only": False}}
    registry = bench.Registry(files=[__file__])
    run, seconds = timed(lambda: bench.run("ecb", split="train", limit=examples, registry=registry, **choices))
    return seconds, 5 * run.record.examples


def own_file_run(rows: int) -> tuple[float, int]:
    rng = Random(0)
    with TemporaryDirectory() as folder:
        with Path(folder, "rows.csv").open("w", newline="") as file:
            lines = ([f"The parcel {rng.random()} came on day {n}.", rng.choice("abc")] for n in range(rows))
            csv.writer(file).writerows([["text", "label"], *lines])
        card = Path(folder, "rows.yaml")
        card.write_text("{name: rows, data: rows.csv, inputs: [text], label: label}")
        return timed(lambda: bench.run(card, model="majority"))[1], rows


if __name__ == "__main__":
    for function, size, unit in ((few_shot_run, 3_000, "queries"), (own_file_run, 100_000, "rows")):
        results = [alone(function, size * factor) for factor in (1, 10)]
        for (seconds, count), memory in results:
            print(f"{count:,} {unit}: {seconds:.1f} s, {memory:,.0f} MB")
        ((short, few), little), ((long, count), much) = results
        verdict("growth in time", long / short, at_most=12)
        verdict("growth in memory", much / little, at_most=12)
        if function is few_shot_run:
            print(f"ms for each further query: {1000 * (long - short) / (count - few):.3g}")
            verdict("ms a query, with the imports and the reading of the corpus", 1000 * long / count, at_most=0.2)
