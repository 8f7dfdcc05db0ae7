"""Coreference tasks, and the formats and structures that they share."""

from typing import Any

from bench_harness import Component, Options, option


class PairOptions(Options):
    max_gap: int | None = option(1, "Pair mentions at most this many sentences apart; `none` for every pair.", ge=0)


class EcbPaperOptions(Options):
    gold_types: bool = option(False, "Let models see ECB+'s gold type tags, which flatters them.")


class EcbOptions(PairOptions, EcbPaperOptions):
    validated_only: bool = option(True, "Use only the sentences whose annotation the corpus's makers validated.")


COMPONENTS: list[Component[Any]] = [
    Component(
        name="ecb",
        build=f"{__name__}.ecb:Entities",
        summary="Whether two nearby entity mentions in ECB+ corefer",
        options=EcbOptions,
        revision="0.1.0",
        check_options={"max_gap": "none"},
    ),
    Component(
        name="ecb-events",
        build=f"{__name__}.ecb:Events",
        summary="Whether two nearby event mentions in ECB+ corefer",
        options=EcbOptions,
        revision="0.1.0",
        check_options={"max_gap": "none"},
    ),
    Component(
        name="ecb-paper",
        build=f"{__name__}.ecb:PaperPairs",
        summary="The 17,832 pairs of Yang et al. 2022, with gold labels",
        options=EcbPaperOptions,
        revision="0.1.0",
    ),
    Component(
        name="wsc",
        build=f"{__name__}.wsc:Winograd",
        summary="SuperGLUE's Winograd schemas, as mention pairs",
        revision="0.1.0",
    ),
    Component(
        name="simple",
        build=f"{__name__}.wsc:Simple",
        summary="Ten easy mention pairs, as a source of shots",
        revision="0.1.0",
    ),
]
