"""Metrics for coreference."""

from typing import Any, Literal

from bench_harness import Component, Options, option


class ClusterOptions(Options):
    """The options of `clusters`."""

    linkage: Literal["average", "single"] = option(
        "average",
        "For tasks of pairs. average: merge chains while their mean score passes the threshold. single: one will do.",
    )
    singletons: bool = option(True, "Count chains of one mention. The CoNLL-2012 task did not.")
    match: Literal["exact", "head", "partial"] = option(
        "exact",
        "When a mention is a gold one. exact: the same words. head: the same head. partial: within it, with its head.",
        since="0.2.0",
    )


COMPONENTS: list[Component[Any]] = [
    Component(
        name="clusters",
        build=f"{__name__}.clusters:Clusters",
        summary="MUC, B-cubed, CEAF-e, LEA, CoNLL F1 and mention F1",
        options=ClusterOptions,
        revision="0.2.0",
    ),
]
