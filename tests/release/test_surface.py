"""A program that was written against a release keeps working: what is public only grows."""

from pathlib import Path

import pytest

import bench_harness as bench
from release.surface import KINDS, facts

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


@pytest.mark.parametrize("kind", KINDS)
def test_what_came_after_the_first_release_says_so(kind):
    """Otherwise a new option would orphan that release's checkpoints, and a new name could break a plugin."""
    first = set(RELEASES[0].read_text(encoding="utf-8").splitlines())
    for component in (entry.component for entry in bench.Registry().entries(kind)):
        name = f"{kind} {component.name}"
        assert component.revision is not None, name
        assert bool(component.since) == (name not in first), name
        for option, field in component.options.model_fields.items():
            if name in first and f"{name} has the option {option}" not in first:
                assert field.json_schema_extra["since"], f"{name}: {option}"


def test_a_plugin_keeps_a_name_that_a_later_release_took(cli):
    source = (RELEASES[0].parent / "inputs/plugin.py").read_text(encoding="utf-8")
    Path("mine.py").write_text(source.replace('name="parity"', 'name="boxes"'), encoding="utf-8")
    printed = cli("run", "boxes", "--prompter", "plain", "--plugin", "mine.py")
    assert "hits" in bench.list_runs()[0].metrics and "hides the built-in one" in printed.err
