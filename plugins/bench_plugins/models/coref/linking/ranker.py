"""`entity-ranker`: each mention joins the likeliest of the chains so far, or starts one (after Rahman and Ng 2009)."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from typing_extensions import override

from bench_harness import Array, Document, Training, progress
from bench_plugins.models.coref.linking.arrays import unit
from bench_plugins.models.coref.linking.base import WEIGHTS_FILE, LearntClusterer
from bench_plugins.models.coref.linking.chain_features import CANDIDATES, KINDS, UNRESOLVED, candidates, kinds_of
from bench_plugins.models.coref.linking.embedding import embed_strings
from bench_plugins.models.coref.linking.narrative import Narrative
from bench_plugins.models.coref.linking.network import Ensemble, train_scorer

NEW_CHAIN = 0
"""The choice that comes before the candidates. Its logit is always 0."""
VECTOR_SCALE = 6
"""How much the encoder's unit vectors count beside a mention's own features, in guessing its kind."""


class _Story(NamedTuple):
    """A document as the ranker sees it."""

    narrative: Narrative
    kind_inputs: Array
    """For each mention, the features from which its kind is guessed. The last of them is always 1."""


class _Choice(NamedTuple):
    """One decision to learn from."""

    rows: Array
    """The features of each chain that a mention could join."""
    right: int
    """The position of the gold chain among the rows, counted from 1, or `NEW_CHAIN`."""


class EntityRanker(LearntClusterer):
    """Guesses each mention's kind, such as `she` or `it`, from its words, and then ranks the chains it may join."""

    @override
    def fit(self, training: Training) -> Mapping[str, Any]:
        solved = [(self._read(document), chains) for document, chains in self._solved(training)]
        kinds = [kind for story, chains in solved for kind in kinds_of(story.narrative, chains)]
        kind_inputs = np.concatenate([story.kind_inputs for story, _ in solved])
        self._kind_weights = _regress(kind_inputs, kinds)

        choices: list[_Choice] = []
        with progress("comparing", total=len(solved)) as bar:
            for story, chains in solved:
                choices += _gold_choices(story.narrative, self._kinds(story), chains)
                bar.update(1)
        rows = np.stack([_padded(choice.rows) for choice in choices])
        is_padding = torch.arange(CANDIDATES) >= torch.tensor([[len(choice.rows)] for choice in choices])
        gold = torch.tensor([choice.right for choice in choices])

        def loss(logits: Tensor, batch: Tensor) -> Tensor:
            of_real_chains = logits.masked_fill(is_padding[batch], -1e4)
            with_new_chain = nn.functional.pad(of_real_chains, (1, 0))
            return nn.functional.cross_entropy(with_new_chain, gold[batch])

        torch.manual_seed(training.seed)
        epochs = self._options.epochs
        scorers = [train_scorer(rows, loss, epochs=epochs, batch_size=64) for _ in range(self._options.members)]
        save_file({**Ensemble(scorers).state_dict(), "kinds": self._kind_weights}, training.folder / WEIGHTS_FILE)
        return {"mentions": len(kinds), "features": rows.shape[-1]}

    @override
    def load(self, tensors: dict[str, Tensor]) -> None:
        self._ensemble = Ensemble.restored(tensors)
        self._kind_weights = tensors["kinds"]

    @override
    def chains(self, document: Document) -> Sequence[Hashable]:
        story = self._read(document)
        kinds = self._kinds(story)
        chains = np.full(len(document.mentions), UNRESOLVED)
        first, *rest = story.narrative.order()
        chains[first] = first
        for j in rest:
            numbers, rows = candidates(story.narrative, kinds, chains, j)
            logits = self._ensemble.logits(rows)
            if logits.max() > 0:
                chains[j] = numbers[logits.argmax()]
            else:
                chains[j] = j  # A new chain takes the position of its first mention as its number.
        return list(chains)

    def _read(self, document: Document) -> _Story:
        vectors = embed_strings(document, self._encoder)
        narrative = Narrative(document, vectors)
        ones = np.ones(len(vectors), dtype=np.float32)
        return _Story(narrative, np.column_stack([VECTOR_SCALE * unit(vectors), narrative.features, ones]))

    def _kinds(self, story: _Story) -> Array:
        """Each mention's chance of being of each of `KINDS`."""
        logits = torch.from_numpy(story.kind_inputs) @ self._kind_weights
        return logits.softmax(1).numpy()


def _padded(rows: Array) -> Array:
    """The rows, with the last repeated until there are `CANDIDATES` of them."""
    missing = CANDIDATES - len(rows)
    return np.pad(rows, ((0, missing), (0, 0)), "edge")


def _regress(inputs: Array, kinds: Sequence[int]) -> Tensor:
    """The weights of a multinomial logistic regression, with a column for every kind, seen in training or not."""
    rows = torch.from_numpy(inputs)
    gold = torch.tensor(kinds)
    weights = torch.zeros(inputs.shape[1], len(KINDS), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def penalised_loss() -> Tensor:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(rows @ weights, gold) + 5 * weights.square().sum() / len(rows)
        loss.backward()
        return loss

    optimizer.step(penalised_loss)
    return weights.detach()


def _gold_choices(narrative: Narrative, kinds: Array, gold: Sequence[int]) -> Iterator[_Choice]:
    """For each mention but the first, its candidates among the gold chains so far, and the right choice."""
    numbered = np.unique(gold, return_inverse=True)[1]
    chains = np.full(len(gold), UNRESOLVED)
    first, *rest = narrative.order()
    chains[first] = numbered[first]
    for j in rest:
        numbers, rows = candidates(narrative, kinds, chains, j)
        matches = np.flatnonzero(numbers == numbered[j])
        right = int(matches[0]) + 1 if len(matches) else NEW_CHAIN
        yield _Choice(rows, right)
        chains[j] = numbered[j]
