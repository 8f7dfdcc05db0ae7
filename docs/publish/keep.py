"""What `results/` keeps of a run: its record, some resamples and its analyses. None holds dataset text."""

import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

import bench_harness as bench
from bench_harness import Estimate, Run, SliceScore, Slicing
from bench_harness._analysis.comparing import SliceChange

RESULTS = Path(__file__).parents[2] / "results"
SUBSETS = RESULTS / "subsets"
"""Runs with `--limit`, and trials such as the cells of a search. Leaderboards do not read this folder."""
OF_PAIRS = ("mention-type", "entity-type", "similarity", "template")
SLICES = {
    ("openpi", "test"): ("frequency", "attribute", "semantic-type"),
    ("openpi-ood", "test"): ("twins", "semantic-type"),
    ("ecb-paper", "dev"): OF_PAIRS,
}
UNNAMED = "MiniLM-L6 zero trained"
"""The system that names no attribute, which those that do are compared with by frequency band."""


def kept_runs() -> list[Run]:
    return bench.list_runs(RESULTS) + bench.list_runs(SUBSETS)


def _repeats(new: bench.RunRecord, old: bench.RunRecord) -> bool:
    """Whether two runs are of one system on the same examples. The first release gave systems other fingerprints."""
    is_same_system = old.system_fingerprint in (new.system_fingerprint, new.former_fingerprint)
    return is_same_system and (new.task, new.data_fingerprint, new.seed) == (old.task, old.data_fingerprint, old.seed)


def keep_all(runs: Sequence[Run]) -> None:
    for run in runs:
        _keep(run)
    whole = [run for run in runs if (run.record.task, run.record.split, run.record.limit) == ("openpi", "test", None)]
    trained = {run.record.system: run for run in whole if run.record.trained and not run.record.sample}
    for run in (x for x in bench.list_runs(RESULTS) if x.id in {run.id for run in trained.values()}):
        if UNNAMED in trained and run.record.prompter != "zero" and not (run.path / "rare.json").exists():
            changes = bench.compare(trained[run.record.system], trained[UNNAMED]).slices
            bands = {change.slice: change.model_dump() for change in changes if change.by == "frequency"}
            (run.path / "rare.json").write_text(json.dumps(bands) + "\n")


def _keep(run: Run) -> None:
    """Add a run, in place of an earlier one of the same system."""
    record, headline, kept = run.record, run.columns[-1], kept_runs()
    earlier = [other for other in kept if _repeats(record, other.record)]
    if record.sample or any(other.record.created >= record.created for other in earlier):
        return
    name = re.sub(r"[^a-z0-9]+", "-", f"{record.task} {record.split} {record.system} {run.id}".lower())
    is_set_aside = record.limit or any(other.path.parent == SUBSETS for other in earlier)
    folder = (SUBSETS if is_set_aside else RESULTS) / name
    slicings = {}
    is_analysed = not record.limit and ("parameters" in record.model_facts or record.model == "sieve")
    slicers = SLICES.get((record.task, record.split), ())
    for by in slicers if is_analysed else ():
        with suppress(bench.UserError):
            slicing = bench.slices(run, by)
            slicings[by] = {"columns": slicing.columns, **slicing.as_json()}
    folder.mkdir(parents=True)
    if slicers == OF_PAIRS and not record.limit:
        scores, gold = run.outcomes.scores, run.outcomes.gold
        counts = [np.histogram(scores[gold == side], 20, (0, 1))[0].tolist() for side in (False, True)]
        (folder / "histogram.json").write_text(json.dumps(counts) + "\n")
    # Accuracy shows how a prompt sways a model that is at chance, which F1 hardly does.
    tested = dict.fromkeys([headline, "accuracy"] if record.prompter == "qa" else [headline])
    resamples = ({"metric": name, "values": run.resamples.get(name, [])} for name in tested)
    (folder / "resamples.jsonl").write_text("".join(json.dumps(x, separators=(",", ":")) + "\n" for x in resamples))
    if slicings:
        (folder / "slices.json").write_text(json.dumps(slicings) + "\n")
    # The unknown ids of an imported file may quote the data.
    (folder / "run.json").write_text(record.model_dump_json(exclude={"problems"}) + "\n", encoding="utf-8")
    for other in earlier:
        shutil.rmtree(other.path)


def kept_slices(run: Run, by: str) -> Slicing:
    stored = json.loads((run.path / "slices.json").read_bytes())[by]
    scores = [
        SliceScore(**{**row, "metrics": {name: Estimate(**x) for name, x in row["metrics"].items()}})
        for row in stored["slices"]
    ]
    axes = tuple(stored.get("axes", ("first mention", "second mention")))  # The first release kept no axes.
    return Slicing(by=by, columns=stored["columns"], scores=scores, summary=stored["summary"], axes=axes)


def kept_rare_changes(run: Run) -> dict[str, SliceChange]:
    return {band: SliceChange(**x) for band, x in json.loads((run.path / "rare.json").read_bytes()).items()}
