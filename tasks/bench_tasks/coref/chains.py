"""Tasks whose answer is chains of mentions.

An example has one input, `documents`: those among which a system may look for links. Its gold, and a prediction, is

    {"chains": [[[document, first, last], ...], ...]}

in inclusive token positions. A mention may have a fourth item, its head, and a fifth, the tokens between its parts.
`ids` may name each chain, and chains of the same name in different examples are then one. The gold also has the
`settings` that a score shows and, where the data has dependency trees, each token's `parents`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from typing_extensions import override

from bench_harness import Card, Example, Item, LabelSpace, Prediction, Task
from bench_tasks.coref.pairs import Annotated, Markable

SPACE = LabelSpace(kind="structured")
INPUTS = ("documents",)
CARD_DEFAULTS: Mapping[str, Any] = {
    "metrics": ("clusters",),
    "columns": ("muc_f1", "b_cubed_f1", "ceaf_e_f1", "lea_f1", "conll_f1"),
    "model": "same-lemma",
    "adapter": "pairs",
    "options": {"pairs": {"decision.threshold": "tune"}},
}


class ClusterTask(Task):
    """What all tasks of chains share: their files, and their floor."""

    @override
    def do_nothing(self, item: Item) -> Prediction:
        chains = []
        for document in item.inputs["documents"]:
            chains += [[[document.id, span.first, span.last]] for span in document.mentions]
        return Prediction(id=item.id, labels=(), structure={"chains": chains})


def with_defaults(card: Card) -> Card:
    """The card, with the usual metrics, model and adapter of a task of chains wherever it names none."""
    missing = {key: value for key, value in CARD_DEFAULTS.items() if not getattr(card, key)}
    options = {**CARD_DEFAULTS["options"], **card.options}
    return card.model_copy(update={**missing, "options": options})


def document_example(annotated: Annotated, *, mentions: str) -> Example:
    """The example of one document alone. With `predicted` mentions, the document shows none."""
    document = annotated.document
    if mentions == "predicted":
        document = replace(document, mentions=())
    structure = structure_of({document.id: annotated.markables})
    structure["settings"] = {"mentions": mentions, "scope": "document"}
    if annotated.parents:
        structure["parents"] = {document.id: list(annotated.parents)}
    inputs = {"documents": (document,)}
    return Example(id=document.id, group=document.id, inputs=inputs, space=SPACE, structure=structure)


def scope_example(name: str, documents: Sequence[Annotated], *, scope: str, topic: str) -> Example:
    """The example of several documents, whose chains may go on in other examples."""
    structure = structure_of({annotated.document.id: annotated.markables for annotated in documents}, named=True)
    structure["settings"] = {"mentions": "gold", "scope": scope}
    inputs = {"documents": tuple(annotated.document for annotated in documents)}
    return Example(id=name, group=topic, inputs=inputs, space=SPACE, tags={"topic": topic}, structure=structure)


def structure_of(markables: Mapping[str, Iterable[Markable]], *, named: bool = False) -> dict[str, Any]:
    """The chains of each document's markables. If `named`, they keep their names as `ids`."""
    chains: dict[str, list[list[Any]]] = {}
    for document, found in markables.items():
        for markable in found:
            mention: list[Any] = [document, markable.first, markable.last]
            if markable.head is not None:
                mention.append(markable.head)
                if markable.gaps:
                    mention.append(list(markable.gaps))
            chains.setdefault(markable.chain, []).append(mention)
    structure: dict[str, Any] = {"chains": list(chains.values())}
    if named:
        structure["ids"] = list(chains)
    return structure
