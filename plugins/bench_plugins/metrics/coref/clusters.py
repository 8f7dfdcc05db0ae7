"""The usual coreference metrics, within documents, on chains that are built from pair scores."""

from collections.abc import Hashable, Mapping, Sequence, Set

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment

from bench_harness import Array, Context, CountMetric, Example, Mention, Outcomes, UserError, ratio
from bench_plugins.metrics.coref import ClusterOptions

NAMES = ("muc", "b_cubed", "ceaf_e", "lea")
Chains = Sequence[Set[Hashable]]


class Clusters(CountMetric):
    directions = dict.fromkeys(
        [*(f"{name}_{part}" for name in NAMES for part in ("precision", "recall", "f1")), "conll_f1"], "higher"
    )

    def __init__(self, options: ClusterOptions, context: Context) -> None:
        self._options = options

    def check(self, examples: Sequence[Example]) -> None:
        if not isinstance(examples[0].inputs.get("a"), Mention):
            raise UserError("the cluster metrics need a task of mention pairs.")
        for rows in _by_document(examples):
            document = examples[rows[0]].inputs["a"].document
            pairs = {(examples[i].inputs["a"].index, examples[i].inputs["b"].index) for i in rows}
            if len(pairs) < (wanted := len(document.mentions) * (len(document.mentions) - 1) // 2):
                raise UserError(
                    f"the cluster metrics need every pair of a document, and {document.id} has {len(pairs):,} of "
                    f"{wanted:,}. Run with -o task.max_gap=none, and without --limit."
                )

    def counts(self, outcomes: Outcomes) -> Array:
        gold, predicted = outcomes.gold[:, 0], outcomes.predicted[:, 0]
        scores, threshold = predicted.astype(float), 0.5
        if outcomes.has_scores and predicted.any():
            scores = outcomes.scores[:, 0]
            threshold = scores[predicted].min()
        counts = np.zeros((len(gold), 4 * len(NAMES)))
        for rows in _by_document(outcomes.examples):
            pairs = [outcomes.examples[i] for i in rows]
            key = self._chains(pairs, gold[rows].astype(float), 0.5, "single")
            counts[rows[0]] = chain_counts(key, self._chains(pairs, scores[rows], threshold, self._options.linkage))
        return counts

    def _chains(self, pairs: Sequence[Example], scores: Array, threshold: float, method: str) -> Chains:
        size, top = len(pairs[0].inputs["a"].document.mentions), max(scores.max(), threshold)
        distances = np.zeros((size, size))
        for pair, score in zip(pairs, scores, strict=True):
            a, b = pair.inputs["a"].index, pair.inputs["b"].index
            distances[a, b] = distances[b, a] = top - score
        numbers = fcluster(linkage(distances[np.triu_indices(size, 1)], method), top - threshold, "distance")
        chains = [set(np.flatnonzero(numbers == number).tolist()) for number in set(numbers)]
        return [chain for chain in chains if len(chain) > 1 or self._options.singletons]

    def from_counts(self, totals: Array) -> Mapping[str, Array]:
        values: dict[str, Array] = {}
        for name, part in zip(NAMES, np.split(totals, len(NAMES), axis=1), strict=True):
            recall, precision = ratio(part[:, 0], part[:, 1]), ratio(part[:, 2], part[:, 3])
            f1 = ratio(2 * precision * recall, precision + recall)
            values |= {f"{name}_precision": precision, f"{name}_recall": recall, f"{name}_f1": f1}
        return {**values, "conll_f1": (values["muc_f1"] + values["b_cubed_f1"] + values["ceaf_e_f1"]) / 3}


def _by_document(examples: Sequence[Example]) -> list[list[int]]:
    rows: dict[str, list[int]] = {}
    for i, example in enumerate(examples):
        rows.setdefault(example.inputs["a"].document.id, []).append(i)
    return list(rows.values())


def chain_counts(key: Chains, response: Chains) -> Array:
    """For each of `NAMES`: the numerator and denominator of recall, then those of precision."""
    shared = np.array([[len(k & r) for r in response] for k in key], dtype=float).reshape(len(key), len(response))
    key_sizes, response_sizes = (np.array([len(chain) for chain in chains], dtype=float) for chains in (key, response))
    similarity = 2 * shared / (key_sizes[:, None] + response_sizes)
    aligned = similarity[linear_sum_assignment(similarity, maximize=True)].sum()

    def one_way(shared: Array, sizes: Array, others: Array) -> Array:
        links = ratio((shared * (shared - 1)).sum(axis=1), sizes * (sizes - 1))
        links = np.where(sizes == 1, shared @ (others == 1), links)  # LEA gives a singleton a link to itself.
        muc = ((shared - 1).clip(0).sum(), (sizes - 1).sum())
        b_cubed = (((shared**2).sum(axis=1) / sizes).sum(), sizes.sum())
        return np.array([muc, b_cubed, (aligned, len(sizes)), (links @ sizes, sizes.sum())])

    return np.hstack([one_way(shared, key_sizes, response_sizes), one_way(shared.T, response_sizes, key_sizes)]).ravel()
