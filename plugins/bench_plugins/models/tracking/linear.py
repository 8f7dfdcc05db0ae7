"""Log-linear models on named features and vectors, fitted by L-BFGS."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from bench_harness import Array

MAX_ITERATIONS = 100
VECTOR_LENGTH = 6


class Vocabulary:
    """Gives each named feature a column."""

    def __init__(self, names: Iterable[str]) -> None:
        self.columns = {name: column for column, name in enumerate(names)}

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]]) -> "Vocabulary":
        """The vocabulary of the features that occur more than once in these rows."""
        counts = Counter(name for row in rows for name in row)
        return cls(sorted(name for name, count in counts.items() if count > 1))

    def matrix(self, rows: Sequence[Sequence[str]]) -> sparse.csr_array:
        """A row of ones and zeros for each list of features. Unknown features are ignored."""
        known = [{self.columns[name] for name in row if name in self.columns} for row in rows]
        columns = [column for row in known for column in sorted(row)]
        starts = np.cumsum([0, *map(len, known)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(self.columns)))


@dataclass(frozen=True, kw_only=True)
class Design:
    """Rows of features: named ones, and then a vector that several rows may share."""

    named: sparse.csr_array
    vectors: Array
    uses: sparse.csr_array
    """Which of the vectors each row has."""

    @property
    def width(self) -> int:
        """The number of features."""
        return int(self.named.shape[1] + self.vectors.shape[1])

    def scores(self, weights: Array) -> Array:
        """Each row's weighted sum."""
        named, rest = np.split(weights, [self.named.shape[1]])
        return np.asarray(self.named @ named + self.uses @ (self.vectors @ rest.astype(self.vectors.dtype)))

    def gradient(self, errors: Array) -> Array:
        """The gradient of a loss with respect to the weights, from its gradient with respect to the scores."""
        by_vector = (self.uses.T @ errors).astype(self.vectors.dtype)
        return np.concatenate([self.named.T @ errors, self.vectors.T @ by_vector])


def minimise(loss: Callable[[Array], tuple[float, Array]], size: int, penalty: float) -> Array:
    """The weights, `size` of them, with the least loss plus L2 penalty. `loss` gives its value and its gradient."""

    def penalised(weights: Array) -> tuple[float, Array]:
        value, gradient = loss(weights)
        return value + penalty * float(weights @ weights) / 2, gradient + penalty * weights

    result = minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITERATIONS})
    return np.asarray(result.x)


def fit_chooser(design: Design, is_right: Sequence[Sequence[bool]], penalty: float) -> Array:
    """The weights of a softmax over each list of candidates, which are the design's rows.

    `is_right` has a list for each choice, in which at least one candidate is right.
    """
    right = np.concatenate(is_right)
    lists = np.repeat(np.arange(len(is_right)), [len(candidates) for candidates in is_right])

    def loss(weights: Array) -> tuple[float, Array]:
        masses = np.exp(design.scores(weights).clip(-200, 200))
        totals = np.bincount(lists, masses)
        right_totals = np.bincount(lists, masses * right)
        errors = masses / totals[lists] - masses * right / right_totals[lists]
        return float(np.log(totals).sum() - np.log(right_totals).sum()), design.gradient(errors)

    return minimise(loss, design.width, penalty)


def projection_of(vectors: Array, dimensions: int) -> tuple[Array, Array]:
    """A centre and a matrix that take an encoder's states to their main components.

    The components are half whitened, and scaled so that a vector has a length of about `VECTOR_LENGTH`.
    """
    centre = vectors.mean(axis=0)
    spread = vectors.std(axis=0) + 1e-6
    standard = (vectors - centre) / spread
    variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
    deviations = np.sqrt(variances[::-1][:dimensions].clip(1e-6))
    scales = VECTOR_LENGTH / np.sqrt(deviations * deviations.sum())
    return centre, axes[:, ::-1][:, :dimensions] * scales / spread[:, None]
