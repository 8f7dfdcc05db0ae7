"""What `results/` keeps of a run: its record, its headline's resamples and its slices. None holds dataset text."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

import bench_harness as bench
from bench_harness import Estimate, Run, SliceScore, Slicing

RESULTS = Path(__file__).parents[2] / "results"
SUBSETS = RESULTS / "subsets"
"""Runs with `--limit`. Leaderboards do not read this folder."""
SLICES = {
    "openpi": ("frequency", "attribute", "semantic-type"),
    "openpi-ood": ("twins", "semantic-type"),
    "ecb-paper": ("mention-type", "entity-type", "similarity", "template"),
}


def kept_runs() -> list[Run]:
    return bench.list_runs(RESULTS) + bench.list_runs(SUBSETS)


def _identity(run: Run) -> tuple[object, ...]:
    return run.record.task, run.record.data_fingerprint, run.record.system_fingerprint, run.record.seed


def keep(run: Run) -> None:
    """Add a run, in place of an earlier one of the same system."""
    record, headline, kept = run.record, run.columns[-1], kept_runs()
    earlier = [other for other in kept if _identity(other) == _identity(run)]
    if record.sample or any(other.record.created >= record.created for other in earlier):
        return
    name = re.sub(r"[^a-z0-9]+", "-", f"{record.task} {record.split} {record.system} {run.id}".lower())
    folder, slicings = (SUBSETS if record.limit else RESULTS) / name, {}
    for by in SLICES.get(record.task, ()) if not record.limit and "parameters" in record.model_facts else ():
        with suppress(bench.UserError):
            slicing = bench.slices(run, by)
            slicings[by] = {"columns": slicing.columns, **slicing.as_json()}
    folder.mkdir(parents=True)
    resamples = {"metric": headline, "values": run.resamples.get(headline, [])}
    (folder / "resamples.jsonl").write_text(json.dumps(resamples, separators=(",", ":")) + "\n")
    if slicings:
        (folder / "slices.json").write_text(json.dumps(slicings) + "\n")
    (folder / "run.json").write_text(record.model_dump_json() + "\n", encoding="utf-8")
    for other in earlier:
        shutil.rmtree(other.path)


def kept_slices(run: Run, by: str) -> Slicing:
    stored = json.loads((run.path / "slices.json").read_bytes())[by]
    scores = [
        SliceScore(**{**row, "metrics": {name: Estimate(**x) for name, x in row["metrics"].items()}})
        for row in stored["slices"]
    ]
    return Slicing(by=by, columns=stored["columns"], scores=scores, summary=stored["summary"])
