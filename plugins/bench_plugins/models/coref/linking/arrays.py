"""Small operations on arrays, which the features of both systems use."""

from collections.abc import Hashable, Iterable

import numpy as np

from bench_harness import Array


def numbered(values: Iterable[Hashable]) -> Array:
    """A number for each value, which equal values share. They count from 0 with no gaps."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])


def same(numbers: Array) -> Array:
    """A matrix that says, for every two positions, whether they hold the same number."""
    return np.asarray(numbers[:, None] == numbers)


def unit(vectors: Array) -> Array:
    """The vectors, scaled to a length of 1. A vector of zeros stays as it is."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6))
