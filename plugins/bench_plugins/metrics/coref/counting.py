"""The numerators and denominators of the coreference metrics.

The gold chains are the key, and a system's are the response. Recall counts the key against the response, and precision
the other way round. MUC is from Vilain et al. 1995, B-cubed from Bagga and Baldwin 1998, CEAF-e from Luo 2005, and LEA
from Moosavi and Strube 2016. Mentions that only one side has are treated as in Pradhan et al. 2014.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bench_harness import Array, ratio

NAMES = ("muc", "b_cubed", "ceaf_e", "lea", "mention")
Chains = Sequence[Collection[Hashable]]


def chain_counts(key: Chains, response: Chains) -> Array:
    """For each of `NAMES` in turn: the numerator and denominator of recall, then those of precision."""
    recall, precision = counts_by_chain(key, response)
    return np.hstack([recall.sum(axis=0), precision.sum(axis=0)]).ravel()


def counts_by_chain(key: Chains, response: Chains) -> tuple[Array, Array]:
    """What each key chain adds to recall, and each response chain to precision.

    Both arrays are indexed by chain, then by metric, then by 0 for the numerator and 1 for the denominator.
    """
    response_of = {mention: j for j, chain in enumerate(response) for mention in chain}
    overlaps: Counter[tuple[int, int]] = Counter()
    for i, chain in enumerate(key):
        overlaps.update((i, response_of[mention]) for mention in chain if mention in response_of)

    # An entry for each key chain and response chain that share mentions. A full table would grow with the square.
    keys, responses = np.array(list(overlaps), dtype=int).reshape(-1, 2).T
    shared = np.array(list(overlaps.values()), dtype=float)
    key_sizes = np.array([len(chain) for chain in key], dtype=float)
    response_sizes = np.array([len(chain) for chain in response], dtype=float)
    similarity = 2 * shared / (key_sizes[keys] + response_sizes[responses])
    aligned = np.where(best_pairing(keys, responses, similarity), similarity, 0)
    both_alone = (key_sizes[keys] == 1) & (response_sizes[responses] == 1)

    def one_way(chains: Array, sizes: Array) -> Array:
        """The counts of one side. `chains` has that side's chain for each entry, and `sizes` has their sizes."""

        def total(values: Array) -> Array:
            return np.bincount(chains, weights=values, minlength=len(sizes))

        # LEA gives a singleton one link, to itself.
        links_found = ratio(total(shared * (shared - 1)), sizes * (sizes - 1)) + total(both_alone)
        fractions = {
            "muc": (total(shared - 1), sizes - 1),
            "b_cubed": (total(shared**2) / sizes, sizes),
            "ceaf_e": (total(aligned), np.ones_like(sizes)),
            "lea": (links_found * sizes, sizes),
            "mention": (total(shared), sizes),
        }
        return np.array([fractions[name] for name in NAMES]).transpose(2, 0, 1)

    return one_way(keys, key_sizes), one_way(responses, response_sizes)


def best_pairing(left: Array, right: Array, weights: Array) -> Array:
    """Which edges, each from `left[i]` to `right[i]`, make the one-to-one pairing of greatest weight."""
    chosen = np.zeros(len(weights), dtype=bool)
    if not len(weights):
        return chosen
    # Parts of the graph that no edge joins are solved apart, which keeps the cost in step with the documents.
    offset = left.max() + 1
    nodes = offset + right.max() + 1
    graph = coo_array((weights, (left, right + offset)), shape=(nodes, nodes))
    _, part_of_node = connected_components(graph, directed=False)
    parts = part_of_node[left]
    edges_by_part: dict[int, list[int]] = {}
    for edge, part in enumerate(parts.tolist()):
        edges_by_part.setdefault(part, []).append(edge)

    for edges in edges_by_part.values():
        if len(edges) == 1:
            chosen[edges[0]] = True
            continue
        rows = np.unique(left[edges], return_inverse=True)[1]
        columns = np.unique(right[edges], return_inverse=True)[1]
        table = np.zeros((rows.max() + 1, columns.max() + 1))
        table[rows, columns] = weights[edges]
        is_paired = np.zeros(table.shape, dtype=bool)
        is_paired[linear_sum_assignment(table, maximize=True)] = True
        chosen[edges] = is_paired[rows, columns]
    return chosen
