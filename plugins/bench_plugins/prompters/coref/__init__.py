"""Prompters for coreference."""

from typing import Any, Literal

from bench_harness import Component, Options, option


class QaOptions(Options):
    templates: tuple[str, ...] = option(
        ("1", "2", "3", "4", "5"), "The paper's by number, or your own with {text}, {a} and {b}.", min_length=1
    )
    repeats: int | None = option(
        None, "Sample this many answers for each template (the paper: 5). `none` is exact.", affects="answers", ge=1
    )
    temperature: float = option(1.0, "Applied to the model's distribution; 0 is greedy.", affects="answers", ge=0)
    top_k: int | None = option(None, "Keep only this many tokens of the distribution.", affects="answers", ge=1)
    combine: Literal["mean", "vote"] = option(
        "mean", "Average the templates' scores, or take the paper's majority vote.", affects="answers"
    )


COMPONENTS: list[Component[Any]] = [
    Component(
        name="qa",
        build=f"{__name__}.qa:Qa",
        summary="Asks whether two mentions corefer, in five ways",
        options=QaOptions,
        revision="0.1.0",
        default_model="openai-community/gpt2",
        rank=30,
    ),
]
