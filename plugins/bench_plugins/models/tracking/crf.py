"""A linear-chain conditional random field, which tags each step of a participant with its phase."""

from collections.abc import Sequence

import numpy as np

from bench_harness import Array
from bench_plugins.models.tracking.grids import OPENINGS, TRANSITIONS, Phase
from bench_plugins.models.tracking.linear import Design, minimise

PHASES = len(Phase)


def fit_tagger(design: Design, paths: Sequence[Sequence[Phase]], penalty: float) -> tuple[Array, Array]:
    """The weights and the transition scores that best fit these paths, whose steps are the design's rows."""
    gold = np.eye(PHASES)[[phase for path in paths for phase in path]]
    lengths = np.array([len(path) for path in paths])
    starts = lengths.cumsum() - lengths
    # Paths of one length are worked on together, as a block of row numbers.
    blocks = [starts[lengths == length, None] + np.arange(length) for length in np.unique(lengths)]
    gold_pairs = sum(np.einsum("nti,ntj->ij", gold[rows[:, :-1]], gold[rows[:, 1:]]) for rows in blocks)

    def loss(flat: Array) -> tuple[float, Array]:
        transitions, weights = np.split(flat.reshape(-1, PHASES), [PHASES])
        scores = design.scores(weights)
        value = -(scores * gold).sum() - (transitions * gold_pairs).sum()
        errors = -gold
        pair_errors = -gold_pairs
        for rows in blocks:
            log_total, marginals, pairs = _forward_backward(scores[rows], transitions + TRANSITIONS)
            value += log_total
            errors[rows] += marginals
            pair_errors += pairs
        return value, np.concatenate([pair_errors, design.gradient(errors)]).ravel()

    fitted = minimise(loss, (PHASES + design.width) * PHASES, penalty).reshape(-1, PHASES)
    return fitted[PHASES:], fitted[:PHASES] + TRANSITIONS


def _forward_backward(scores: Array, transitions: Array) -> tuple[float, Array, Array]:
    """For paths of one length: the summed log partition, each step's marginals, and the expected transitions."""
    peaks = scores.max(axis=2, keepdims=True)
    emitted = np.exp((scores - peaks).clip(-100))
    passing = np.exp(transitions)
    forward = np.empty_like(emitted)
    scales = np.empty_like(peaks)
    incoming = np.exp(OPENINGS)
    for step in range(scores.shape[1]):
        unscaled = incoming * emitted[:, step]
        scales[:, step] = unscaled.sum(axis=1, keepdims=True)
        forward[:, step] = unscaled / scales[:, step]
        incoming = forward[:, step] @ passing
    backward = np.ones_like(emitted)
    pairs = np.zeros_like(passing)
    for step in range(scores.shape[1] - 1, 0, -1):
        ahead = emitted[:, step] * backward[:, step] / scales[:, step]
        backward[:, step - 1] = ahead @ passing.T
        pairs += passing * (forward[:, step - 1].T @ ahead)
    return float(np.log(scales).sum() + peaks.sum()), forward * backward, pairs
