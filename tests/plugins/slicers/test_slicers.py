import pytest
from scipy import stats
from sklearn.metrics import f1_score, precision_score

import bench_harness as bench
from bench_harness.testing import check_slicer
from support import TOY_PLUGIN, examples_of, write_lines


def toy(task, **choices):
    return bench.run(task, model="toy", sample=True, registry=bench.Registry(files=[TOY_PLUGIN]), **choices)


@pytest.mark.parametrize(
    ("task", "names"),
    [
        ("openpi", ["label", "attribute", "frequency", "semantic-type", "length", "entity"]),
        ("openpi-ood", ["twins"]),
        ("ecb", ["mention-type", "entity-type", "gap", "template", "topic"]),
    ],
)
def test_the_contract_and_the_view(task, names, cli):
    run = toy(task)
    for name in names:
        check_slicer(name, run)
        assert max(map(len, cli("show", run.id, "--by", name).out.splitlines())) <= 80


def test_similarity_bins_every_pair(tiny):
    run = toy("ecb")
    sliced = bench.slices(run, "similarity", options={"slicer.encoder": tiny("encoder")})
    assert sum(score.examples for score in sliced.scores) == len(run.examples)


def test_spacy_types():
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's en_core_web_sm")
    run, options = toy("ecb"), {"slicer.tagger": "spacy"}
    assert "PERSON" in {x.name for x in bench.slices(run, "entity-type", options=options).scores}
    forms = {x.column for x in bench.slices(run, "mention-type", options=options).scores}
    assert forms == {"pronoun", "proper noun", "nominal"}


def test_a_cell_of_a_grid_is_about_both_mentions():
    run = toy("ecb")
    for cell in bench.slices(run, "entity-type").scores:
        rows = [(x.tags["a_type"], x.tags["b_type"]) == (cell.name, cell.column) for x in run.examples]
        theirs = precision_score(run.outcomes.gold[rows], run.outcomes.predicted[rows], zero_division=0)
        assert (cell.examples, cell.metrics["precision"].value) == (sum(rows), pytest.approx(theirs))


def test_a_template_alone_equals_a_run_with_that_template():
    alone = toy("ecb", options={"prompter.templates": "3"})
    assert bench.slices(toy("ecb"), "template").scores[2].metrics["f1"] == alone.metrics["f1"]


def noisy(task):
    """A run that has most labels right, with its F1 for each label that the split has."""
    examples, rng = examples_of(task, "test"), bench.seeded(task)
    rows = [{"id": x.id, "labels": (x if rng.random() < 0.6 else rng.choice(examples)).labels} for x in examples]
    run = bench.score(task, write_lines("p.jsonl", rows))
    values = f1_score(run.outcomes.gold, run.outcomes.predicted, average=None, zero_division=0)
    present = zip(run.record.card.labels, values, run.outcomes.gold.any(axis=0), strict=True)
    return run, {label: value for label, value, has in present if has}


@pytest.mark.real_data
def test_correlations_equal_scipy_and_bands_scikit_learn():
    (inside, known), (outside, unseen) = noisy("openpi"), noisy("openpi-ood")
    bands = bench.slices(inside, "frequency")
    theirs = stats.spearmanr([int(label.tags["frequency"]) for label in known], list(known.values()))
    assert (bands.summary["spearman"], bands.summary["p"]) == pytest.approx(tuple(theirs))
    rare = [int(label.tags["frequency"]) < 100 for label in inside.record.card.labels]
    weighted = f1_score(inside.outcomes.gold[:, rare], inside.outcomes.predicted[:, rare], average="weighted")
    assert bands.scores[0].metrics["weighted_f1"].value == pytest.approx(weighted)
    twins = {label.name: value for label, value in known.items()}
    pairs = [(value, twins[label.tags["twin"]]) for label, value in unseen.items() if label.tags.get("twin") in twins]
    ours = bench.slices(outside, "twins", options={"slicer.in_domain": inside.id}).summary
    assert ours["pearson"] == pytest.approx(stats.pearsonr(*zip(*pairs, strict=True)).statistic)
