"""Drawing scenarios by the rules of Kim and Schuster 2023: seven boxes, and operations on what they hold."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

from bench_harness import seeded

BOXES = 7
CAPACITY = 3
SHARES = {"train": (0.0, 0.45), "dev": (0.45, 0.55), "test": (0.55, 1.0)}
"""The part of the shuffled patterns of starting counts that each split gets."""

State = tuple[frozenset[str], ...]
"""The objects in each box."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    """Objects leave a box, enter one, or both."""

    objects: frozenset[str]
    source: int | None = None
    target: int | None = None

    def apply(self, state: State) -> State:
        """The state after this operation."""
        boxes = list(state)
        if self.source is not None:
            boxes[self.source] -= self.objects
        if self.target is not None:
            boxes[self.target] |= self.objects
        return tuple(boxes)


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Operations, with the state at the start and after each of them."""

    states: tuple[State, ...]
    operations: tuple[Operation, ...]


def scenarios(split: str, objects: Sequence[str], *, operations: int, seed: int) -> Iterator[Scenario]:
    """Distinct scenarios without end. No two splits start with the same numbers of objects in their boxes."""
    patterns = _patterns(split, seed)
    rng = seeded(seed, "boxes", split)
    seen = set()
    while True:
        counts = tuple(min(_poisson(2, rng), CAPACITY) for _ in range(BOXES))
        if counts not in patterns:
            continue
        scenario = _scenario(counts, objects, operations, rng)
        if scenario not in seen:
            seen.add(scenario)
            yield scenario


def _patterns(split: str, seed: int) -> set[tuple[int, ...]]:
    """The numbers of objects in each box that the scenarios of a split may start with."""
    patterns = list(product(range(CAPACITY + 1), repeat=BOXES))
    seeded(seed, "boxes", "patterns").shuffle(patterns)
    start, end = SHARES[split]
    return set(patterns[round(start * len(patterns)) : round(end * len(patterns))])


def _poisson(mean: float, rng: Random) -> int:
    """A Poisson draw, by Knuth's method. NumPy's draws may change between versions, and the examples must not."""
    count = 0
    running_product = rng.random()
    while running_product > math.exp(-mean):
        count += 1
        running_product *= rng.random()
    return count


def _scenario(counts: Sequence[int], objects: Sequence[str], length: int, rng: Random) -> Scenario:
    drawn = rng.sample(objects, sum(counts))
    states = [tuple(frozenset(drawn.pop() for _ in range(count)) for count in counts)]
    operations: list[Operation] = []
    while len(operations) < length:
        if operation := _try_operation(states[-1], objects, rng):
            operations.append(operation)
            states.append(operation.apply(states[-1]))
    return Scenario(states=tuple(states), operations=tuple(operations))


def _try_operation(state: State, objects: Sequence[str], rng: Random) -> Operation | None:
    """An operation of any kind on any box, or `None` if what was drawn is impossible or overfills a box."""
    kind = rng.choice(("move", "remove", "put"))
    box = rng.randrange(BOXES)
    if kind == "put":
        count = _poisson(1, rng)
        if not 0 < count <= CAPACITY - len(state[box]):
            return None
        boxed = frozenset().union(*state)
        free = [name for name in objects if name not in boxed]
        return Operation(objects=frozenset(rng.sample(free, count)), target=box)
    if not state[box]:
        return None
    taken = _some_of(state[box], rng)
    if kind == "remove":
        return Operation(objects=taken, source=box)
    target = rng.choice([other for other in range(BOXES) if other != box])
    if len(state[target]) + len(taken) > CAPACITY:
        return None
    return Operation(objects=taken, source=box, target=target)


def _some_of(contents: frozenset[str], rng: Random) -> frozenset[str]:
    """At least one of a box's objects, each taken with a chance of one half."""
    while True:
        if taken := frozenset(name for name in sorted(contents) if rng.random() < 0.5):
            return taken
