from random import Random

import pytest

import bench_harness as bench
from bench_harness import Answer, Choose, Context, Generate, no_shots
from bench_harness.testing import check_prompter
from support import write_card, write_lines

AWKWARD = "[red] {{ x }} {% if %} {blank} <mask> =1+1"


def card(label="animal", **keys):
    rows = [{"text": AWKWARD, "label": label}, {"text": "an oak", "label": "plant"}]
    return write_card(data={"test": write_lines("rows.jsonl", rows)}, inputs=["text"], label="label", **keys)


def built(path, **options):
    task = Context().task(path)
    return Context(task_card=task.card).build("prompter", "template", options).value, task.examples("test")[0].item


def test_data_stays_text_in_a_prompt():
    line = next(bench.prompts(card(prompt="Is {{ text }} one of {{ labels | join(' or ') }}?")))
    assert line["prompt"] == f"Is {AWKWARD} one of animal or plant?"
    assert (line["options"], line["target"]) == (["animal", "plant"], "animal")


@pytest.mark.parametrize("kind", ["one-of", "many-of", "text"])
@pytest.mark.parametrize("options", [{}, {"mode": "generate"}, {"follow_up": "So:"}])
def test_the_contract(kind, options):
    check_prompter("template", card(kind=kind), options=options)


def test_a_pattern_extracts_the_answer():
    prompter, item = built(card("12", kind="text"), pattern=r"answer is (\d+)")
    for text, labels, valid in (("3 + 9, so the answer is 12.", ("12",), 1), ("who knows", (), 0)):
        reading = prompter.read(item, [], [Answer(text=text)], Random(0))
        assert (reading.labels, reading.valid) == (labels, valid)


def test_reasoning_comes_first_and_is_part_of_the_follow_up():
    prompter, item = built(card(prompt="{{ text }} Think."), follow_up="So it is an")
    (first,) = prompter.queries(item, no_shots, Random(0))
    (second,) = prompter.follow_up(item, [first], [Answer(text="It barks.")])
    assert (type(first), type(second)) == (Generate, Choose)
    assert second.prompt.text.endswith("Think. It barks.\nSo it is an")


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ("{{ txet }}", "unknown field 'txet'. Did you mean 'text'"),
        ("{text}", "double braces"),
        ("{{ text }", "line 1"),
        ("{{ text.__class__.__mro__ }}", "unsafe"),
        ("{{ text * 10000000 }}", "limited"),
    ],
)
def test_a_bad_template_is_explained(prompt, message):
    with pytest.raises(bench.UserError, match=message):
        list(bench.prompts(card(prompt=prompt)))
