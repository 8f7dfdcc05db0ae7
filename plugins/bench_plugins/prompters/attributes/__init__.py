"""Prompters that ask which attributes of an entity changed (Spiliopoulou et al. 2022)."""

from typing import Any, Literal

from bench_harness import Component, Options, option
from bench_plugins.prompters.options import INSTRUCTED, WordingOptions


class ListOptions(Options):
    """The options of `all-attr`."""

    wording: str | None = option(
        None,
        "The prompt, with {attributes}, {context} and {entity}. The default is the card's or the paper's. `question` "
        "names that of the paper's Table 9, which suits models that are not fine-tuned, and which the default model "
        "is given.",
    )


class KAttrOptions(ListOptions):
    """The options of `k-attr`."""

    k: int = option(10, "The most attributes that one query lists at evaluation.", affects="answers", ge=1)
    repeats: int = option(
        1,
        "Ask about every attribute this many times, grouped anew. A label's score is then its share of votes.",
        affects="answers",
        ge=1,
    )
    grouping: Literal["random", "semantic"] = option(
        "random",
        "Whether evaluation groups the attributes at `random`, or by their `type` tag (`semantic`).",
        affects="answers",
    )
    max_groups: int = option(5, "Training cuts the attributes into 1 to this many groups.", ge=1)


COMPONENTS: list[Component[Any]] = [
    Component(
        name="k-attr",
        build=f"{__name__}.lists:KAttr",
        summary="Lists k attributes, and asks which changed",
        options=KAttrOptions,
        revision="0.2.0",
        training_revision="0.1.0",
        default_model=INSTRUCTED,
        default_model_options={"prompter.wording": "question"},
        rank=10,
    ),
    Component(
        name="all-attr",
        build=f"{__name__}.lists:AllAttr",
        summary="Lists every attribute, and asks which changed",
        options=ListOptions,
        revision="0.2.0",
        training_revision="0.1.0",
        default_model=INSTRUCTED,
        default_model_options={"prompter.wording": "question"},
    ),
    Component(
        name="single-attr",
        build=f"{__name__}.single_attr:SingleAttr",
        summary="Asks of each attribute in turn",
        options=WordingOptions,
        revision="0.2.0",
        training_revision="0.1.0",
        default_model=INSTRUCTED,
        rank=20,
    ),
]
