from pathlib import Path

import pytest

import bench_harness as bench
from bench_harness import testing
from support import TOY_PLUGIN


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a distribution on the path, as pip would."""

    def write(name, source):
        about = tmp_path / "site" / f"{name}-1.2.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (about / "entry_points.txt").write_text(f"[bench]\n{name} = {name}\n")
        (about.parent / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(about.parent)

    return write


def test_a_broken_plugin_gets_a_warning_and_breaks_nothing(install, cli):
    install("shaky", "raise ImportError('no such wheel')")
    printed = cli("run", "openpi", "--sample", "--model", "majority")
    assert "'shaky'" in printed.err and "no such wheel" in printed.err
    assert "f1" in printed.out


def test_a_name_claimed_twice_names_both_and_one_can_be_turned_off(install, cli, monkeypatch):
    install("first_toy", TOY_PLUGIN.read_text())
    install("second_toy", TOY_PLUGIN.read_text())
    command = ("run", "openpi", "--sample", "--model", "toy")
    message = cli(*command, code=2).err
    assert "first_toy" in message and "second_toy" in message
    assert "toy" in cli(*command, "--disable", "first_toy").out
    monkeypatch.setenv("BENCH_DISABLE", "second_toy")
    assert "1.2" in cli("list", "plugins").out
    assert "toy" in cli(*command).out


def test_built_in_components_are_plugins_like_any_other():
    registry = bench.Registry(disabled=["bench-harness"])
    assert [registry.names(kind) for kind in ("task", "prompter", "model", "metric", "slicer")] == [[]] * 5


def test_a_misspelt_hook_is_an_error():
    Path("typo.py").write_text("from bench_harness import hookimpl\n@hookimpl\ndef bench_model(): return []")
    with pytest.raises(bench.UserError, match="bench_model"):
        bench.Registry(files=["typo.py"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeded(self.options.salt, query.prompt.text)", "seeded(i)", "depends on order"),
        ("yield i, Answer", "yield 0, Answer", "unanswered"),
    ],
)
def test_the_model_check_catches_faults(old, new, message):
    Path("faulty.py").write_text(TOY_PLUGIN.read_text().replace(old, new))
    with pytest.raises((AssertionError, bench.UserError), match=message):
        testing.check_model("toy", "openpi", prompter="single-attr", registry=bench.Registry(files=["faulty.py"]))


def test_the_prompter_check_catches_unseeded_chance():
    Path("faulty.py").write_text(
        TOY_PLUGIN.read_text().replace("Prompt.of(item.text)", "Prompt.of(str(os.urandom(4)))")
    )
    with pytest.raises(AssertionError, match="chance"):
        testing.check_prompter("counting", "openpi", registry=bench.Registry(files=["faulty.py"]))


@pytest.mark.parametrize("name", ["9lives", "json", "logreg", "a b"])
def test_new_refuses_names_that_would_not_work(cli, name):
    assert name in cli("new", name, code=2).err
    assert not Path(name).exists()


def test_every_component_and_option_has_help():
    registry = bench.Registry()
    entries = [entry for kind in ("task", "prompter", "model", "metric", "slicer") for entry in registry.entries(kind)]
    assert all(entry.component.summary for entry in entries)
    assert all(field.description for entry in entries for field in entry.component.options.model_fields.values())
