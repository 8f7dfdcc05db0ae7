import pytest

from bench_harness import Context, UserError
from bench_harness._engine.shots import ShotOptions, ShotPicker
from support import examples_of

POOL = examples_of("ecb", "train", sample=True)


def shots_for(examples, count=4, seed=0, pool=POOL, **options):
    picker = ShotPicker(pool, count, ShotOptions(**options), seed=seed, context=Context())
    return [shots() for shots in picker.for_items([example.item for example in examples])]


@pytest.mark.parametrize("method", ["fixed", "balanced", "random", "nearest"])
def test_no_shot_shares_the_group_and_order_changes_nothing(method, tiny):
    options = {"method": method, "embedder": tiny("encoder")}
    chosen = shots_for(POOL, **options)
    assert chosen == shots_for(POOL[::-1], **options)[::-1]
    for example, shots in zip(POOL, chosen, strict=True):
        assert len({shot.id for shot in shots}) == 4
        assert example.group not in {shot.group for shot in shots}


def test_balanced_shots_are_even_the_same_for_all_and_follow_the_seed():
    tests = examples_of("ecb", "test", sample=True)
    first, *rest = shots_for(tests, method="balanced")
    assert sum(bool(shot.labels) for shot in first) == 2
    assert all(shots == first for shots in rest)
    assert shots_for(tests, seed=1, method="balanced")[0] != first


def test_the_nearest_shot_comes_last(tiny):
    from dataclasses import replace

    pool = examples_of("openpi", "train", sample=True)
    inputs = {**pool[5].inputs, "context": pool[5].inputs["context"] + "."}
    near = replace(pool[5], id="near", group="elsewhere", inputs=inputs)
    assert shots_for([near], pool=pool, method="nearest", embedder=tiny("encoder"))[0][-1] == pool[5]


def test_too_many_shots_are_refused():
    with pytest.raises(UserError, match="can serve as shots"):
        shots_for(POOL[:1], count=10_000, method="fixed")
