"""Every recipe, for a few steps, with a tiny model of the same family in place of each pretrained one."""

import json

import pytest
import yaml

import bench_harness as bench
from bench_harness._workflows.sweep_file import read_sweep, recipes

TRAINED = ("streamline", "e2e-coref")
ENSEMBLES = ("mention-linker", "entity-ranker")
WITH_ENCODERS = (*TRAINED, *ENSEMBLES, "pair-features", "label-match", "entity-kernel", "grid-tagger")


def shrunk(cell, tiny):
    def stand_in(name):
        kinds = {"t5": "t5", "gpt2": "gpt2", "neo": "neo", "roberta": "masked"}
        return tiny(next((kind for word, kind in kinds.items() if word in name), "encoder")) if "/" in name else name

    quick = {"max_steps": 2, "epochs": 1, "mixed_precision": "no"}
    model, changes = cell.get("model", "google/flan-t5-small"), {"shots.embedder": tiny("encoder")}
    if "/" in model:
        changes |= {f"model.{key}": value for key, value in {**quick, "max_new_tokens": 2}.items()}
    elif model in WITH_ENCODERS:
        changes["model.encoder"] = tiny("encoder")
        if model in TRAINED:
            changes["model.max_steps"] = 2
        if model in ENSEMBLES:
            changes["model.members"] = 1
        if "model.questions" in cell:
            changes["model.questions"] = {stand_in(name): text for name, text in cell["model.questions"].items()}
    elif model == "ensemble":
        members = cell["model.members"].items()
        changes["model.members"] = {stand_in(name): {**own, **quick} if "/" in name else own for name, own in members}
    shots = min(int(cell.get("shots", 0)), 6)  # A sample has few examples.
    return {**cell, "model": stand_in(model), **changes, "shots": shots, "limit": 3, "sample": True}


def finding_no_chains(request, body):
    sentences = [{"tokens": [{"word": word} for word in line.split(" ")]} for line in body.decode().splitlines()]
    return 200, json.dumps({"sentences": sentences, "corefs": {}}).encode(), {}


@pytest.mark.parametrize("name", recipes())
def test_a_recipe_runs(name, tiny, serve):
    corenlp = serve(finding_no_chains)
    for sweep in {repr(x): x for x in (read_sweep(name, small=small)[0] for small in (False, True))}.values():
        cells = [shrunk(cell, tiny) for cell in sweep.cells({})]
        cells = [{**cell, "model.url": corenlp} if cell["model"] == "corenlp" else cell for cell in cells]
        content = {"runs": cells, **sweep.model_dump(include={"choose", "columns", "average"}, mode="json")}
        with open("tiny.yaml", "w") as file:
            file.write(yaml.safe_dump(content).replace(": null", ": none"))
        result = bench.sweep("tiny.yaml")
        assert [cell.error for cell in result.failed] == [] and result.rows
        assert set(sweep.slices) <= set(bench.Registry().names("slicer"))
