"""Task files for lm-eval in the shapes of its best-known tasks. Their rows are random sentences of OpenPI."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from bench_harness import Context

SHOTS = 5
TRAINING_ROWS = 500
LETTERED_OPTIONS = "".join(f"\n{letter}. {{{{short[{n}]}}}}" for n, letter in enumerate("ABCD"))


@dataclass(frozen=True, kw_only=True)
class Shape:
    """The keys of a task file, and the size of its benchmark."""

    keys: dict[str, Any]
    rows: int
    trial_rows: int
    """The rows on which lm-eval's batch size is chosen."""
    batch_sizes: tuple[int, ...]
    target: float


SHAPES = {
    "mmlu": Shape(
        keys={
            "output_type": "multiple_choice",
            "description": "These questions on everyday tasks come with their answers.\n\n",
            "doc_to_text": "{{passage}} What comes next?" + LETTERED_OPTIONS + "\nAnswer:",
            "doc_to_choice": list("ABCD"),
            "doc_to_target": "gold",
            "fewshot_config": {"sampler": "first_n"},
            "metric_list": [{"metric": "acc"}],
        },
        rows=120,
        trial_rows=8,
        batch_sizes=(1, 2, 8),
        target=4,
    ),
    "hellaswag": Shape(
        keys={
            "output_type": "multiple_choice",
            "doc_to_text": "{{passage}}",
            "doc_to_choice": "long",
            "doc_to_target": "gold",
            "metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}],
        },
        rows=50,
        trial_rows=4,
        batch_sizes=(1, 4, 16),
        target=3,
    ),
    "generation": Shape(
        keys={
            "output_type": "generate_until",
            "doc_to_text": "Steps: {{passage}}\nNext:",
            "doc_to_target": "{{long[gold]}}",
            "fewshot_config": {"sampler": "first_n"},
            "generation_kwargs": {"until": ["\n"], "max_gen_toks": 32, "do_sample": False},
            "metric_list": [{"metric": "exact_match"}],
        },
        rows=128,
        trial_rows=32,
        batch_sizes=(8, 16, 32),
        target=2,
    ),
}


def write_task(name: str, shape: Shape, folder: Path) -> None:
    """Write the task file `NAME_shape.yaml`, and its data."""
    contexts = {example.inputs["context"].strip() for example in Context().task("openpi").examples("train")}
    sentences = sorted({sentence for context in contexts for sentence in re.split(r"(?<=\.)\s+", context)})
    rng = Random(0)

    def text(length: int) -> str:
        return " ".join(rng.sample(sentences, length))

    files = {}
    for split, count in (("train", TRAINING_ROWS), ("test", shape.rows)):
        rows = [
            {
                "passage": text(4),
                "short": [text(1) for _ in range(4)],
                "long": [text(2) for _ in range(4)],
                "gold": rng.randrange(4),
            }
            for _ in range(count)
        ]
        path = folder / f"{split}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        files[split] = str(path)
    keys = {
        "task": f"{name}_shape",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": files, "cache_dir": str(folder / "datasets")},
        "training_split": "train",
        "fewshot_split": "train",
        "test_split": "test",
        "num_fewshot": SHOTS,
        **shape.keys,
    }
    (folder / f"{name}_shape.yaml").write_text(json.dumps(keys))
