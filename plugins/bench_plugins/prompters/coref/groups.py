"""Reading the groups of mentions in a reply to the prompter `chains`."""

import json
import re
from typing import Any

_JSON = re.compile(r"""\[(?:\s*\[[\d\s,"]*\]\s*,?)+\s*\] | (?<![\[,])(?<!,\s)\[\s*\] | \{[^{}\[\]]+\}""", re.VERBOSE)
"""A list of lists of numbers, an empty list that is no part of another, or a flat object."""


class UnreadableReplyError(Exception):
    """A reply does not give exactly one set of groups. The message is the cause."""


def read_groups(reply: str, mentions: int) -> list[list[int]]:
    """The groups of numbers in a reply: a JSON list of lists, or an object from each mention to its cluster.

    Raises:
        UnreadableReplyError: If the reply has no groups, has answers that differ, or names a mention twice or wrongly.
    """
    readings = []
    for match in _JSON.finditer(reply):
        try:
            groups = _as_groups(json.loads(match[0]))
        except ValueError:
            continue
        numbers = [number for group in groups for number in group]
        if not all(1 <= number <= mentions for number in numbers):
            raise UnreadableReplyError("unknown mention")
        if len(set(numbers)) < len(numbers):
            raise UnreadableReplyError("a mention in two groups")
        readings.append(sorted(sorted(group) for group in groups if len(group) > 1))
    if not readings:
        raise UnreadableReplyError("no groups")
    if any(reading != readings[0] for reading in readings):
        raise UnreadableReplyError("conflicting answers")
    return readings[0]


def _as_groups(value: Any) -> list[list[int]]:
    if isinstance(value, list):
        return [list(dict.fromkeys(map(int, group))) for group in value]
    groups: dict[str, list[int]] = {}
    for mention, cluster in value.items():
        if cluster is not None:
            groups.setdefault(str(cluster), []).append(int(mention))
    return list(groups.values())
