"""Turning OpenPI's free-text changes of state into labels for each entity."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from bench_harness import LabelSpace

# NLTK's English list, which the paper used.
_STOP_WORDS = """a about above after again against ain all am an and any are aren as at be because been before being
below between both but by can couldn d did didn do does doesn doing don down during each few for from further had hadn
has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just ll m ma
me mightn more most mustn my myself needn no nor not now o of off on once only or other our ours ourselves out over own
re s same shan she should shouldn so some such t than that the their theirs them themselves then there these they this
those through to too under until up ve very was wasn we were weren what when where which while who whom why will with
won wouldn y you your yours yourself yourselves"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


class Change(NamedTuple):
    """An attribute of an entity that changed. Its values before and after are not kept."""

    entity: str
    attribute: str


def parse_change(sentence: str) -> Change | None:
    """Read "ATTRIBUTE of ENTITY was ... before and ... afterwards"."""
    match = re.match(r"(.+?) of (.+?) (?:was|were) ", sentence)
    return Change(entity=match[2], attribute=match[1]) if match else None


def tidy_entity(entity: str) -> str:
    """An entity as the paper names it: tokenised, and without stop words."""
    tokens = re.sub(r"([,()$]|'s?(?=[\s,()]|$))", r" \1 ", entity).split()
    return " ".join(token for token in tokens if token not in STOP_WORDS)


def example_id(step: str, entity: str) -> str:
    """The id of the example about one entity at one step."""
    return f"{step}||{entity}"


@cache
def _label_by_attribute(space: LabelSpace) -> dict[str, str]:
    """The label that each attribute counts as: its own, or the one of which it is a synonym."""
    return {name: label.name for label in space.labels for name in (label.name, *label.synonyms)}


def by_entity(changes: Iterable[Change], space: LabelSpace) -> dict[str, tuple[str, ...]]:
    """Each entity's labels, in the space's order. Changes of other attributes are left out."""
    label_of = _label_by_attribute(space)
    found: dict[str, set[str]] = {}
    for entity, attribute in changes:
        if attribute in label_of:
            found.setdefault(tidy_entity(entity), set()).add(label_of[attribute])
    return {entity: tuple(name for name in space.names if name in names) for entity, names in found.items()}
