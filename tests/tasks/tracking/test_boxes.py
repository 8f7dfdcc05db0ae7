"""The generator of `boxes` follows Kim and Schuster's rules, and gives their generator's statistics."""

import re
from collections import Counter
from itertools import islice

import pytest

import bench_harness as bench
from bench_tasks.tracking.boxes.scenarios import scenarios
from bench_tasks.tracking.boxes.wording import DESCRIBED_NOUNS, NOUNS, OTHER_NOUNS


def first_examples(split, count, **options):
    return list(islice(bench.Context().task("boxes", options).examples(split), count))


def replayed(context):
    """The boxes after a description, worked out from its words alone."""
    opening, *sentences = context.removesuffix(".").split(". ")
    boxes = [set(re.findall(r"the (.+?)(?: and |$)", clause)) for clause in opening.split(", ")]
    for sentence in sentences:
        verb, listing = re.match(r"(\w+) (.+?) (?:from|into|of) Box", sentence).groups()
        numbers = [int(number) for number in re.findall(r"Box (\d)", sentence)]
        objects = set(re.findall(r"the (.+?)(?: and |$)", listing))
        if verb == "Put":
            assert not objects & set().union(*boxes)
        else:
            objects = taken_from(boxes[numbers[0]], objects)
            boxes[numbers[0]] -= objects
        if verb != "Remove":
            boxes[numbers[-1]] |= objects
        assert objects and max(map(len, boxes)) <= 3
    return boxes


def taken_from(box, names):
    if names == {"contents"}:
        return set(box)
    matches = [[held for held in box if name in (held, held.split()[-1])] for name in names]
    assert all(len(found) == 1 for found in matches)
    return {found[0] for found in matches}


def test_the_test_split_has_the_statistics_of_the_authors_generator():
    task = bench.Context().task("boxes")
    examples = list(task.examples("test"))
    operations = Counter(example.tags["operations"] for example in examples)
    verbs = Counter(re.findall("Remove|Move|Put", " ".join(example.inputs["context"] for example in examples[90::91])))
    same = [example.tags["contents"] == "same" for example in examples]

    assert (len(examples), len({example.group for example in examples})) == (90_090, 990)
    assert [operations[str(n)] / 900.9 for n in range(5)] == pytest.approx([39.2, 29.5, 18.2, 8.7, 3.2], abs=0.8)
    assert [verbs[verb] / 118.8 for verb in ("Remove", "Move", "Put")] == pytest.approx([47, 30, 24], abs=1.5)
    assert sum(same) / 900.9 == pytest.approx(41.7, abs=0.8)
    assert sum(example.labels == ("nothing",) for example in examples) / 900.9 == pytest.approx(26.7, abs=1.2)
    assert sum(1 for _ in task.examples("dev")) == 20_020


@pytest.mark.parametrize("variant", ["base", "move-contents", "ambiref"])
def test_the_gold_follows_from_the_text(variant):
    examples = first_examples("dev", 910, variant=variant)
    for example in examples:
        held = replayed(example.inputs["context"])[int(example.inputs["box"])]
        assert example.labels == (" and ".join(f"the {name}" for name in sorted(held)) or "nothing",)
    assert any("the contents" in example.inputs["context"] for example in examples) == (variant == "move-contents")


def test_a_run_with_no_flag_takes_ten_scenarios_and_a_limit_overrides_that():
    record = bench.run("boxes", split="dev").record
    assert (record.limit, record.examples, record.groups) == (910, 910, 10)
    assert bench.run("boxes", split="dev", limit=91).record.examples == 91


def test_splits_share_no_pattern_of_starting_counts():
    patterns = []
    for split in ("train", "dev", "test"):
        drawn = islice(scenarios(split, NOUNS, operations=0, seed=0), 500)
        patterns += {tuple(map(len, scenario.states[0])) for scenario in drawn}
    assert len(patterns) == len(set(patterns))


def test_the_seed_alone_decides_the_examples():
    first = first_examples("test", 91)
    assert bench.digest([example.inputs for example in first]) == "28972e249155a20fab6bd8fc"
    assert first_examples("test", 91, seed=1)[0].inputs != first[0].inputs


def test_the_variants_of_training_leave_the_test_alone():
    assert (len(set(NOUNS)), len(set(OTHER_NOUNS) - set(NOUNS)), len(set(DESCRIBED_NOUNS))) == (100, 100, 102)
    for variant in ("numops", "vocab", "altforms"):
        assert first_examples("test", 91, variant=variant) == first_examples("test", 91)
    assert max(example.inputs["context"].count(".") for example in first_examples("train", 91, variant="numops")) == 3
    for variant in ("vocab", "altforms"):
        context = first_examples("train", 91, variant=variant)[-1].inputs["context"]
        assert set(re.findall(r"the (\w+)", context)) <= set(OTHER_NOUNS)
        assert ("contains" in context) == (variant == "vocab")


@pytest.mark.parametrize(("variant", "split"), [("base", "test"), ("ambiref", "test"), ("altforms", "train")])
def test_repeating_the_start_is_right_just_where_the_contents_are_the_same(variant, split):
    run = bench.run("boxes", split=split, sample=True, options={"task.variant": variant})
    assert run.outcomes.correct.tolist() == [example.tags["contents"] == "same" for example in run.examples]
    assert run.record.floor["accuracy"] == run.metrics["accuracy"].value
