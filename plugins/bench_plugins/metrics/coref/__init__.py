"""Metrics for coreference."""

from typing import Any, Literal

from bench_harness import Component, Options, option


class ClusterOptions(Options):
    linkage: Literal["average", "single"] = option(
        "average", "average: merge chains while their mean pair score passes the threshold. single: one pair will do."
    )
    singletons: bool = option(True, "Count chains of one mention. The CoNLL-2012 task did not.")


COMPONENTS: list[Component[Any]] = [
    Component(
        name="clusters",
        build=f"{__name__}.clusters:Clusters",
        summary="MUC, B-cubed, CEAF-e, LEA and CoNLL F1",
        options=ClusterOptions,
        revision="0.1.0",
    ),
]
