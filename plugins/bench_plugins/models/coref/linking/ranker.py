"""`entity-ranker`: each mention joins the likeliest of the chains so far, or starts one (after Rahman and Ng 2009)."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from typing_extensions import override

from bench_harness import Array, Document, Training, progress
from bench_plugins.models.coref.linking.base import WEIGHTS_FILE, LearntClusterer
from bench_plugins.models.coref.linking.embedding import embed_strings, unit
from bench_plugins.models.coref.linking.entities import CANDIDATES, KINDS, UNRESOLVED, candidates, kinds_of
from bench_plugins.models.coref.linking.narrative import Narrative
from bench_plugins.models.coref.linking.network import Ensemble, train_scorer

NEW_CHAIN = 0
"""The choice that comes before the candidates. Its logit is always 0."""
VECTOR_SCALE = 6
"""How much the encoder's unit vectors count beside a mention's own features, in guessing its kind."""


class EntityRanker(LearntClusterer):
    """First guesses each mention's kind, such as `she` or `it`, from its words. Then it ranks chains by features."""

    @override
    def fit(self, training: Training) -> Mapping[str, Any]:
        stories = [(*self._read(document), chains) for document, chains in self._solved(training)]
        kinds = [kind for narrative, _, chains in stories for kind in kinds_of(narrative, chains)]
        self._kind_weights = _regress(np.concatenate([inputs for _, inputs, _ in stories]), kinds)

        choices: list[tuple[Array, int]] = []
        with progress("comparing", total=len(stories)) as bar:
            for narrative, inputs, chains in stories:
                choices += _gold_choices(narrative, self._kinds(inputs), chains)
                bar.update(1)
        rows = np.stack([np.pad(offered, ((0, CANDIDATES - len(offered)), (0, 0)), "edge") for offered, _ in choices])
        is_padding = torch.arange(CANDIDATES) >= torch.tensor([[len(offered)] for offered, _ in choices])
        gold = torch.tensor([choice for _, choice in choices])

        def loss(logits: Tensor, batch: Tensor) -> Tensor:
            with_new_chain = nn.functional.pad(logits.masked_fill(is_padding[batch], -1e4), (1, 0))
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
        narrative, inputs = self._read(document)
        kinds = self._kinds(inputs)
        chains = np.full(len(inputs), UNRESOLVED)
        first, *rest = narrative.order()
        chains[first] = first
        for j in rest:
            numbers, rows = candidates(narrative, kinds, chains, j)
            logits = self._ensemble.logits(rows)
            chains[j] = numbers[logits.argmax()] if logits.max() > 0 else j
        return list(chains)

    def _read(self, document: Document) -> tuple[Narrative, Array]:
        """A document's features, and for each mention those from which its kind is guessed. The last is always 1."""
        vectors = embed_strings(document, self._encoder)
        narrative = Narrative(document, vectors)
        ones = np.ones(len(vectors), dtype=np.float32)
        return narrative, np.column_stack([VECTOR_SCALE * unit(vectors), narrative.own, ones])

    def _kinds(self, inputs: Array) -> Array:
        return (torch.from_numpy(inputs) @ self._kind_weights).softmax(1).numpy()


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


def _gold_choices(narrative: Narrative, kinds: Array, gold: Sequence[int]) -> Iterator[tuple[Array, int]]:
    """For each mention but the first, its candidates among the gold chains so far, and the right choice."""
    numbered = np.unique(gold, return_inverse=True)[1]
    chains = np.full(len(gold), UNRESOLVED)
    first, *rest = narrative.order()
    chains[first] = numbered[first]
    for j in rest:
        numbers, rows = candidates(narrative, kinds, chains, j)
        right = np.flatnonzero(numbers == numbered[j])
        yield rows, int(right[0]) + 1 if len(right) else NEW_CHAIN
        chains[j] = numbered[j]
