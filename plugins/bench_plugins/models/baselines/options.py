"""The options of this package's models. Listings import this, so it stays light."""

from typing import Any, Literal

from bench_harness import Options, option


class RandomOptions(Options):
    """The options of `random`."""

    prior: bool = option(True, "Draw each label as often as training has it. If false, all are equally likely.")


class LogRegOptions(Options):
    """The options of `logreg`."""

    c: float = option(4.0, "The inverse strength of the L2 penalty.", gt=0)
    ngrams: int = option(3, "The longest word n-gram.", ge=1)
    min_df: int = option(1, "Drop n-grams that fewer training examples have.", ge=1)
    chain: bool = option(False, "For many-of labels: each classifier also sees the labels before it.")
    features: Literal["prompt", "fields"] = option(
        "prompt",
        "`prompt` counts the n-grams of the whole prompt. `fields` counts those of each input apart, and of a "
        "context's last step, and adds n-grams of characters for short inputs.",
    )


class LabelMatchOptions(Options):
    """The options of `label-match`."""

    encoder: str = option("sentence-transformers/all-mpnet-base-v2", "The frozen sentence encoder.")
    penalty: float = option(30, "The ridge penalty on the map from texts to labels.", gt=0)
    learnt: float = option(
        0.3, "The learnt map's share in the score. The rest is plain similarity.", affects="answers", ge=0, le=1
    )
    questions: dict[str, str] = option(
        {},
        "Language models that also score each label's name, with their prompts, as {NAME: '{context} What changes?'}.",
        affects="answers",
    )
    asked: float = option(0.67, "The share of `questions` in the score.", affects="answers", ge=0, le=1)


class EntityKernelOptions(Options):
    """The options of `entity-kernel`."""

    encoder: str = option("sentence-transformers/all-mpnet-base-v2", "The frozen sentence encoder.")
    loss: Literal["squared", "hinge"] = option(
        "squared", "squared fits kernel ridge regression, and hinge fits a support vector machine for each label."
    )
    penalty: float = option(0.5, "The strength of the L2 penalty.", gt=0)
    context_weight: float = option(
        0, "The weight of the whole context's words, against 6.5 for the last step and the entity.", ge=0
    )


class EnsembleOptions(Options):
    """The options of `ensemble`."""

    members: dict[str, dict[str, Any]] = option({}, "Each model with its options, as {logreg: {c: 8}, NAME: {}}.")
    weights: tuple[float, ...] = option((), "A weight for each member. By default they are equal.", affects="answers")
