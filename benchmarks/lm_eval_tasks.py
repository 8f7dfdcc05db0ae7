"""The commands `bench run lm-eval:NAME` and `lm_eval`, on the same task files with GPT-2. It needs the `peers` extra.

Each command is timed whole. It is also timed on one row, and the difference is the time of its work on the others.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import bench_harness as bench
from measuring import alone, scratch, timed, verdict
from scoring import GPT2, agreement
from shapes import SHAPES, Shape, write_task


@dataclass(frozen=True)
class Timing:
    """A command's seconds on every row and on one, and its peak memory in MB."""

    whole: float
    start: float
    memory: float

    @property
    def work(self) -> float:
        """The seconds of the rows after the first."""
        return self.whole - self.start

    def __str__(self) -> str:
        return f"{self.whole:.1f} s, of which {self.start:.1f} s to start, {self.memory:,.0f} MB"


def run_command(arguments: list[str], folder: Path) -> tuple[float, float]:
    """The seconds and the peak MB of a Python module, which is run with an empty cache in a folder of its own."""
    variables = os.environ | scratch(str(folder)) | {"HF_DATASETS_OFFLINE": "1"}
    log = folder / "log.txt"

    def run() -> tuple[int, int, Any]:
        with log.open("w") as output:
            command = [sys.executable, "-m", *arguments]
            process = subprocess.Popen(command, cwd=folder, env=variables, stdout=output, stderr=output)
            return os.wait4(process.pid, 0)

    (_, status, usage), seconds = timed(run)
    if status:
        raise RuntimeError(log.read_text())
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def time_command(arguments: list[str], parent: Path) -> tuple[Timing, Path]:
    """A command's timing, and the folder with its results."""
    start, _ = run_command([*arguments, "--limit", "1"], Path(mkdtemp(dir=parent)))
    folder = Path(mkdtemp(dir=parent))
    whole, memory = run_command(arguments, folder)
    return Timing(whole, start, memory), folder


def best_batch_size(task: str, shape: Shape, folder: Path) -> int:
    """The batch size at which lm-eval is fastest on the first few rows."""
    os.environ["HF_DATASETS_OFFLINE"] = "1"
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # This is a process of its own, and a noisy one.
    from lm_eval import simple_evaluate
    from lm_eval.models.huggingface import HFLM
    from lm_eval.tasks import TaskManager

    model = HFLM(GPT2, dtype="float32", device="cpu")
    manager = TaskManager(include_path=folder, include_defaults=False)

    def seconds(size: int, rows: int = shape.trial_rows) -> float:
        model.batch_size_per_gpu = size
        return timed(lambda: simple_evaluate(model=model, tasks=[task], task_manager=manager, limit=rows))[1]

    seconds(1, rows=1)
    return min(shape.batch_sizes, key=seconds)


def our_answers(folder: Path) -> list[Any]:
    """For each row, the text that `bench` wrote, or the log-probability that it gave each option."""
    (stored,) = (folder / "runs").rglob("run.json")
    run = bench.load_run(stored.parent)
    rows = [run.answers[str(number)] for number in range(len(run.examples))]
    if "logprobs" in rows[0][0]:
        return [[answer["logprobs"][0] for answer in row] for row in rows]
    return [row[0].get("text", "") for row in rows]


def their_answers(folder: Path) -> list[Any]:
    """The same from lm-eval's log of samples."""
    (log,) = folder.rglob("samples_*.jsonl")
    samples = sorted(map(json.loads, log.read_text().splitlines()), key=lambda sample: sample["doc_id"])
    rows = [[response for (response,) in sample["resps"]] for sample in samples]
    if isinstance(rows[0][0], str):
        return [row[0] for row in rows]
    return [[float(logprob) for logprob, _ in row] for row in rows]


def measure(name: str, shape: Shape, folder: Path, size: int | None) -> None:
    """Time both commands on one shape, with this batch size for lm-eval or else its best."""
    write_task(name, shape, folder)
    task = f"{name}_shape"
    print(f"\n{name}: {shape.rows} rows", flush=True)
    if size is None:
        size, _ = alone(best_batch_size, task, shape, folder)

    command = ["lm_eval", "--model", "hf", "--model_args", f"pretrained={GPT2},dtype=float32", "--device", "cpu"]
    command += ["--tasks", str(folder / f"{task}.yaml"), "--batch_size", str(size), "--log_samples", "-o", "."]
    theirs, their_folder = time_command(command, folder)
    print(f"lm-eval, batch size {size}: {theirs}", flush=True)

    command = ["bench_harness", "run", f"lm-eval:{folder / task}.yaml", "--model", GPT2, "-o", "model.device=cpu"]
    ours, our_folder = time_command(command, folder)
    print(f"bench: {ours}, {agreement(our_answers(our_folder), their_answers(their_folder))}")
    verdict("times lm-eval, at the work", theirs.work / ours.work, at_least=shape.target)
    verdict("times lm-eval, as whole commands", theirs.whole / ours.whole, at_least=shape.target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"Any of {', '.join(SHAPES)}. The default is all.")
    parser.add_argument("--rows", type=int, help="Give each task this many rows.")
    parser.add_argument("--batch-size", type=int, help="Give lm-eval this batch size, and do not seek its best.")
    arguments = parser.parse_args()
    for key in arguments.shapes or SHAPES:
        sized = replace(SHAPES[key], rows=arguments.rows or SHAPES[key].rows)
        with TemporaryDirectory() as temporary:
            measure(key, sized, Path(temporary), arguments.batch_size)
