"""Tasks that follow the states of entities through a procedure."""

from typing import Any, Literal

from bench_harness import Component, Options, option


class CrepeOptions(Options):
    """The options of `crepe`."""

    view: Literal["so-far", "whole"] = option(
        "so-far", "so-far: a model sees the steps up to the one that is asked about. whole: it sees the later ones too."
    )
    states: Literal["hidden", "gold"] = option(
        "hidden", "gold: show the annotated changes of entity states. They are hints, so such a run ranks apart."
    )


class BoxesOptions(Options):
    """The options of `boxes`."""

    seed: int = option(0, "The seed from which all the scenarios are generated.")
    variant: Literal["base", "move-contents", "ambiref", "numops", "vocab", "altforms"] = option(
        "base",
        "move-contents: moving everything names no object. ambiref: adjectives are dropped where they are not needed. "
        "The rest change train alone. numops: two operations at most. vocab: other nouns. altforms: other wording too.",
    )


COMPONENTS: list[Component[Any]] = [
    Component(
        name="propara",
        build=f"{__name__}.propara:ProPara",
        summary="Where a process's participants are after each sentence",
        revision="0.2.0",
        since="0.2.0",
    ),
    Component(
        name="openpi-open",
        build=f"{__name__}.openpi:OpenVocabulary",
        summary="The changes that a WikiHow step causes, in free text",
        revision="0.2.0",
        since="0.2.0",
    ),
    Component(
        name="crepe",
        build=f"{__name__}.crepe:Crepe",
        summary="Whether a step makes an event more or less likely",
        options=CrepeOptions,
        revision="0.2.0",
        since="0.2.0",
    ),
    Component(
        name="boxes",
        build=f"{__name__}.boxes:Boxes",
        summary="What a box holds after objects are moved; generated",
        options=BoxesOptions,
        revision="0.2.0",
        since="0.2.0",
    ),
]
