"""The built-in prompters."""

from typing import Any, Literal

from bench_harness import Component, Options, hookimpl, option

INSTRUCTED = "google/flan-t5-small"


class WordingOptions(Options):
    wording: str | None = option(None, "The prompt, with {field} for each input. By default the card's or the paper's.")


class ListOptions(Options):
    wording: str | None = option(
        None,
        "The prompt, with {attributes}, {context} and {entity}; or `question` for the paper's Table 9, which suits "
        "untrained, instruction-tuned models and is set for the default one. Otherwise the card's or the paper's.",
    )


class KAttrOptions(ListOptions):
    k: int = option(10, "Attributes in each query at evaluation.", affects="answers", ge=1)
    repeats: int = option(1, "Partitions to ask. With several, a label's score is its votes.", affects="answers", ge=1)
    grouping: Literal["random", "semantic"] = option(
        "random", "semantic: at evaluation, group attributes by their `type` tag.", affects="answers"
    )
    max_groups: int = option(5, "Training cuts the attributes into 1 to this many groups.", ge=1)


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


@hookimpl
def bench_prompters() -> list[Component[Any]]:
    rows: list[tuple[str, str, str, type[Options], str, int | None]] = [
        ("k-attr", "lists:KAttr", "Lists k attributes, and asks which changed", KAttrOptions, INSTRUCTED, 10),
        ("all-attr", "lists:AllAttr", "Lists every attribute, and asks which changed", ListOptions, INSTRUCTED, None),
        ("single-attr", "single_attr:SingleAttr", "Asks of each attribute in turn", WordingOptions, INSTRUCTED, 20),
        ("qa", "qa:Qa", "Asks whether two mentions corefer, in five ways", QaOptions, "openai-community/gpt2", 30),
        ("template", "template:Template", "Your own Jinja template", TemplateOptions, INSTRUCTED, 40),
        ("zero", "zero:Zero", "Gives the text to a classifier, naming no label", WordingOptions, "logreg", 50),
    ]
    return [
        Component(
            name=name,
            build=f"{__name__}.{build}",
            summary=summary,
            options=options,
            default_model=model,
            default_model_options={"prompter.wording": "question"} if issubclass(options, ListOptions) else {},
            rank=rank,
        )
        for name, build, summary, options, model, rank in rows
    ]
