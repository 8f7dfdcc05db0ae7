"""Prompters for any task."""

from typing import Any, Literal

from bench_harness import Component, Options, option
from bench_plugins.prompters.options import INSTRUCTED, WordingOptions


class TemplateOptions(Options):
    prompt: str | None = option(None, "A Jinja template. By default the card's, or one made from the inputs.")
    mode: Literal["choose", "generate"] | None = option(
        None, "Score the options, or generate text. By default `generate` for free text or with a pattern."
    )
    pattern: str | None = option(None, "A regular expression whose first group is the answer.")
    follow_up: str | None = option(None, "Let the model reason first, then add this and ask again for the answer.")
    per_character: bool = option(False, "Divide each option's log-probability by its length.", affects="answers")
    max_new_tokens: int = option(32, "Room for a generated answer.", affects="answers", ge=1)
    reasoning_tokens: int = option(256, "Room for the reasoning.", affects="answers", ge=1)


COMPONENTS: list[Component[Any]] = [
    Component(
        name="template",
        build=f"{__name__}.template:Template",
        summary="Your own Jinja template",
        options=TemplateOptions,
        revision="0.1.0",
        default_model=INSTRUCTED,
        rank=40,
    ),
    Component(
        name="zero",
        build=f"{__name__}.zero:Zero",
        summary="Gives the text to a classifier, naming no label",
        options=WordingOptions,
        revision="0.1.0",
        default_model="logreg",
        rank=50,
        implicit=True,
    ),
    Component(
        name="direct",
        build=f"{__name__}.direct:Direct",
        summary="Gives the item to a system that makes the whole structure",
        revision="0.2.0",
        rank=45,
        implicit=True,
    ),
]
