"""The rows that `entity-ranker` scores: one for each chain that a mention might join."""

from collections.abc import Sequence

import numpy as np

from bench_harness import Array
from bench_plugins.models.coref.linking.narrative import IDENTITY_FEATURES, WORD_MATCHES, Narrative
from bench_plugins.models.coref.linking.phrases import PERSONS
from bench_plugins.models.coref.linking.quotations import NO_MENTION

CANDIDATES = 20
"""The most chains that a mention chooses among."""
UNRESOLVED = -1
KINDS = (*PERSONS, "other", "alone")
"""A chain's kind is its commonest pronoun. A chain without any is `alone` if it has one mention, or else `other`."""
SALIENCE_RANGES = np.array([30, 150, 800])
"""A chain's salience is measured three times. In each, a mention's weight fades over this many tokens."""


def kinds_of(narrative: Narrative, chains: Sequence[int]) -> list[int]:
    """For each mention, the position in `KINDS` of its chain's kind."""
    numbers = np.array(chains)
    kinds = []
    for chain in chains:
        pronouns = narrative.pronouns[numbers == chain].tolist()
        third_person = [group for group in pronouns if group in ("he", "she", "it", "they")]
        known = third_person or [group for group in pronouns if group]
        if known:
            kinds.append(KINDS.index(max(KINDS, key=known.count)))
        else:
            kinds.append(KINDS.index("other" if len(pronouns) > 1 else "alone"))
    return kinds


def candidates(narrative: Narrative, kinds: Array, chains: Array, j: int) -> tuple[Array, Array]:
    """The numbers of the likeliest chains for mention `j`, and a row of features for each.

    `kinds` has each mention's chance of being of each kind. `chains` has the number of each mention's chain, or
    `UNRESOLVED`. At least one mention must be resolved.
    """
    resolved = np.flatnonzero(chains != UNRESOLVED)
    members = resolved[np.argsort(chains[resolved], kind="stable")]
    numbers, starts, sizes = np.unique(chains[members], return_index=True, return_counts=True)

    def highest(values: Array) -> Array:
        """For each chain, the highest of its mentions' values."""
        return np.asarray(np.maximum.reduceat(values[members], starts))

    def total(values: Array) -> Array:
        """For each chain, the sum of its mentions' values."""
        return np.asarray(np.add.reduceat(values[members], starts))

    # A chain's nearest mention is its latest before `j` or, if it has none there, its first.
    positions = np.arange(len(chains))
    latest = highest(np.where(positions < j, positions, -1))
    nearest = np.where(latest >= 0, latest, members[starts])
    distances = abs(narrative.first - narrative.first[j])
    salience = total(np.exp(-distances[:, None] / SALIENCE_RANGES))

    # A chain fits the mention if they are likely to be of one kind, which cannot be `alone`, or if they share words.
    chain_kinds = total(kinds) / sizes[:, None]
    agreement = np.sqrt(chain_kinds[:, :-1] * kinds[j, :-1]).sum(1)
    fitting_salience = salience * agreement[:, None] ** 2
    relations = highest(narrative.relations(j))
    word_matches = relations[:, :WORD_MATCHES]
    fits = np.column_stack([agreement**2, agreement**4, word_matches])

    identity_counts = total(narrative.features)[:, :IDENTITY_FEATURES]
    rows = np.column_stack(
        [
            relations,
            highest(_possession(narrative, chains, j)),
            np.log1p(_sum_of_later_chains(fits, latest)),
            np.tile(np.log1p(word_matches.sum(0)), (len(numbers), 1)),
            np.log1p(salience),
            fitting_salience / (fitting_salience.sum(0) + 0.01),
            np.log(sizes),
            np.log1p(distances[nearest]),
            np.log1p(abs(narrative.sentences[nearest] - narrative.sentences[j])),
            np.log1p(abs(nearest - j)),
            np.log1p(identity_counts),
            chain_kinds,
            agreement,
            narrative.features[nearest],
            np.tile([*narrative.features[j], *kinds[j]], (len(numbers), 1)),
        ]
    )
    # A chain stays in the running by its words, by its size if its kind fits, or by its nearness.
    promise = word_matches.max(1) + 0.2 * np.log1p(sizes) * agreement + 2 / np.sqrt(1 + abs(nearest - j))
    best = np.argsort(-promise, kind="stable")[:CANDIDATES]
    return numbers[best], rows[best].astype(np.float16)


def _sum_of_later_chains(values: Array, latest: Array) -> Array:
    """For each chain, the sum of these values over the chains that were mentioned more recently."""
    order = np.argsort(-latest, kind="stable")
    sums = np.empty_like(values)
    sums[order] = np.cumsum(values[order], axis=0) - values[order]
    return sums


def _possession(narrative: Narrative, chains: Array, j: int) -> Array:
    """For each mention, how its possessor compares with that of mention `j`, as in `his wife` and `Tom's wife`."""
    owners = np.where(narrative.possessors == NO_MENTION, UNRESOLVED, chains[narrative.possessors])
    both_are_owned = (owners != UNRESOLVED) & (owners[j] != UNRESOLVED)
    same_owner = both_are_owned & (owners == owners[j])
    same_head = narrative.heads == narrative.heads[j]
    is_owner = (chains == owners[j]) & (owners[j] != UNRESOLVED)
    return np.column_stack([same_owner, same_owner & same_head, both_are_owned & ~same_owner & same_head, is_owner])
