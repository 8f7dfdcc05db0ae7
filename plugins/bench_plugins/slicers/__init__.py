"""The built-in slicers."""

from typing import Any, Literal

from bench_harness import Component, Options, hookimpl, option


class FrequencyOptions(Options):
    edges: tuple[int, ...] = option(
        (100, 400, 1000), "The counts in training at which a new band starts.", min_length=1
    )


class TwinOptions(Options):
    in_domain: str | None = option(None, "The run to take the twins' F1 from. By default the same system's latest.")


class MentionTypeOptions(Options):
    tagger: Literal["rules", "spacy"] = option("rules", "Word lists and capitals, or spaCy's parts of speech.")
    pipeline: str = option("en_core_web_sm", "The spaCy pipeline.")


class EntityTypeOptions(Options):
    tagger: Literal["gold", "spacy"] = option("gold", "The data's own tags, or spaCy's OntoNotes types.")
    pipeline: str = option("en_core_web_sm", "The spaCy pipeline.")


class SimilarityOptions(Options):
    encoder: str = option("google-bert/bert-base-uncased", "The model whose states are compared.")


class BinOptions(Options):
    bins: int = option(5, "Numbers and lengths are cut into this many slices of like size.", ge=1, le=100)


@hookimpl
def bench_slicers() -> list[Component[Any]]:
    rows: list[tuple[str, str, str, type[Options]]] = [
        ("label", "labels:EachLabel", "Each label alone", Options),
        ("attribute", "labels:Attribute", "Each attribute alone: `label`, by the field's name", Options),
        ("frequency", "labels:Frequency", "Labels by how often training has them", FrequencyOptions),
        ("twins", "labels:Twins", "Unseen attributes with and without a similar seen one", TwinOptions),
        ("semantic-type", "labels:SemanticType", "Labels by their `type` tag", Options),
        ("mention-type", "pairs:MentionType", "Pronoun, proper noun or nominal, for both mentions", MentionTypeOptions),
        ("entity-type", "pairs:EntityType", "Human, location and so on, for both mentions", EntityTypeOptions),
        ("similarity", "pairs:Similarity", "The cosine of the two mentions in context", SimilarityOptions),
        ("gap", "pairs:Gap", "The sentences between two mentions", Options),
        ("template", "examples:Template", "Each of the prompter's templates alone", Options),
        ("length", "examples:Length", "The words in the inputs", BinOptions),
        ("column", "examples:Column", "Any tag or input, such as `topic` or `seen`", BinOptions),
    ]
    return [
        Component(
            name=name,
            build=f"{__name__}.{build}",
            summary=summary,
            options=options,
            revision="0.1.0",
            argument="NAME" * (name == "column"),
        )
        for name, build, summary, options in rows
    ]
