"""How long the quick commands take, beside importing what they need, and what a cached repeat of a run loads."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from measuring import scratch, timed, verdict

BENCH = ("-m", "bench_harness")
RUN = (*BENCH, "run", "openpi", "--sample", "--prompter", "k-attr")


def python(*arguments: str) -> str:
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stderr


def best_time(*arguments: str) -> float:
    return min(timed(lambda: python(*arguments))[1] for _ in range(7))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ.update(scratch(folder))
        first = timed(lambda: python(*RUN))[1]
        imports, again = timed(lambda: python("-X", "importtime", *RUN))
        heavy = {"torch", "transformers"} & {line.rpartition("|")[2].strip() for line in imports.splitlines()}
        print(f"a run: {first:.1f} s. Its cached repeat: {again:.1f} s")
        verdict("libraries that could load weights, imported by the repeat", len(heavy), at_most=0)
        floor = best_time("-c", "import click, rich.table, yaml, pydantic")
        print(f"the imports alone: {floor:.3f} s")
        for command in ("--help", "list", "leaderboard", "leaderboard openpi"):
            seconds = best_time(*BENCH, *command.split())
            verdict(f"bench {command}: {seconds:.3f} s, times the imports", seconds / floor, at_most=4)
