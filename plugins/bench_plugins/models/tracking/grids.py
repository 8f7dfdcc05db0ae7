"""The life of a participant as a path of phases, and the search for the best path that is possible."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise

import numpy as np

from bench_harness import Array

ABSENT = "-"
UNKNOWN = "?"
IMPOSSIBLE = -1e6


class Phase(IntEnum):
    """What a step does to a participant. On a tie, the earlier of these wins."""

    STAYS = 0
    NOT_YET = 1
    GONE = 2
    MOVED = 3
    CREATED = 4
    DESTROYED = 5


_ONCE_IT_EXISTS = (Phase.STAYS, Phase.MOVED, Phase.DESTROYED)
_MAY_FOLLOW = {
    Phase.STAYS: _ONCE_IT_EXISTS,
    Phase.NOT_YET: (Phase.NOT_YET, Phase.CREATED),
    Phase.GONE: (Phase.GONE, Phase.CREATED),
    Phase.MOVED: _ONCE_IT_EXISTS,
    Phase.CREATED: _ONCE_IT_EXISTS,
    Phase.DESTROYED: (Phase.GONE, Phase.CREATED),
}
TRANSITIONS = np.array([[0 if later in _MAY_FOLLOW[phase] else IMPOSSIBLE for later in Phase] for phase in Phase])
"""The score for going from the row's phase to the column's. It rules out what is impossible, and prefers nothing."""
OPENINGS = np.array([IMPOSSIBLE if phase is Phase.GONE else 0 for phase in Phase])
"""The score for starting in each phase."""


def best_path(scores: Array, transitions: Array = TRANSITIONS) -> list[Phase]:
    """The possible path with the highest sum, by Viterbi's algorithm. `scores` has a row for each step."""
    best = scores[0] + OPENINGS
    came_from = []
    for row in scores[1:]:
        extended = best[:, None] + transitions
        came_from.append(extended.argmax(axis=0))
        best = extended.max(axis=0) + row
    path = [int(best.argmax())]
    for earlier in reversed(came_from):
        path.append(int(earlier[path[-1]]))
    return [Phase(index) for index in reversed(path)]


def arrivals(path: Sequence[Phase]) -> list[int]:
    """The steps after which a participant needs a new place. Step 0 is the start."""
    steps = [step for step, phase in enumerate(path, 1) if phase in (Phase.CREATED, Phase.MOVED)]
    return [0, *steps] if path[0] in _ONCE_IT_EXISTS else steps


def changes_of(path: Sequence[Phase], new_places: dict[int, str]) -> list[list[str]]:
    """A row of a grid, from a path and a place for each of its `arrivals`. A move that goes nowhere is no move."""
    places = [new_places.get(0, ABSENT)]
    for step, phase in enumerate(path, 1):
        places.append(places[-1] if phase is Phase.STAYS else new_places.get(step, ABSENT))
    return [[_action(before, after), before, after] for before, after in pairwise(places)]


def places_of(changes: Sequence[Sequence[str]]) -> list[str]:
    """A participant's place at the start and after each step, from its row of a grid."""
    return [changes[0][1], *(change[2] for change in changes)]


def path_of(changes: Sequence[Sequence[str]]) -> list[Phase]:
    """A participant's phases, from its row of a grid."""
    phases = {"CREATE": Phase.CREATED, "DESTROY": Phase.DESTROYED, "MOVE": Phase.MOVED, "NONE": Phase.STAYS}
    path = []
    for before, after in pairwise(places_of(changes)):
        if before == after == ABSENT:
            path.append(Phase.GONE if Phase.DESTROYED in path else Phase.NOT_YET)
        else:
            path.append(phases[_action(before, after)])
    return path


def _action(before: str, after: str) -> str:
    if before == after:
        return "NONE"
    if before == ABSENT:
        return "CREATE"
    if after == ABSENT:
        return "DESTROY"
    return "MOVE"
