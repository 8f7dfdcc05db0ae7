"""A program that was written against a release keeps working: what is public only grows."""

from pathlib import Path

import pytest

from release.surface import facts

RELEASES = sorted(Path(__file__).parent.glob("*/surface.txt"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def released(request):
    return set(request.param.read_text(encoding="utf-8").splitlines())


def test_nothing_that_was_released_is_gone_or_changed(released):
    promises = {fact for fact in released if not fact.startswith("required: ")}
    assert sorted(promises - facts()) == []


def test_nothing_that_was_released_asks_for_more(released):
    def belongs_to_a_released_name(fact):
        name = fact.removeprefix("required: ")
        owner = name.partition("(")[0] if "(" in name else name.rpartition(".")[0]
        return owner in released

    new_demands = [fact for fact in facts() - released if fact.startswith("required: ")]
    assert sorted(filter(belongs_to_a_released_name, new_demands)) == []
