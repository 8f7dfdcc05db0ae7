"""`streamline` and `e2e-coref`: trainable span scorers that encode each document once."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench_harness import Answer, Classify, Context, Document, Model, Query, Training
from bench_plugins.models.coref.options import SpanOptions
from bench_plugins.models.coref.rules import pair_of, scored
from bench_plugins.models.hf.processes import launched_processes
from bench_plugins.models.hf.weights import Weights

if TYPE_CHECKING:
    from bench_plugins.models.coref.span_network import SpanLearner


class Streamline(Model):
    """A frozen encoder, and a pairwise scorer (Cattan et al. 2020)."""

    kinds = trainable = needs_fit = frozenset({Classify})
    traits = frozenset({"validates"})
    inputs = ("a", "b")
    ranks = False

    def __init__(self, options: SpanOptions, context: Context) -> None:
        self._options, self._weights = options, Weights(options.encoder, options)
        self.processes = launched_processes(options.device)
        self._folder: Path | None = None
        self._learner: SpanLearner | None = None

    def fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.revision}

    def former_fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.former_revision}

    def describe(self) -> Mapping[str, Any]:
        return self._weights.describe()

    def _load(self) -> "SpanLearner":
        from bench_plugins.models.coref.span_network import SpanLearner

        self._learner = SpanLearner(self._weights, self._options, self._folder, ranks=self.ranks)
        return self._learner

    def fit(self, training: Training) -> Mapping[str, Any]:
        import torch

        from bench_plugins.models.hf.training import train

        self._folder = None
        torch.manual_seed(training.seed)
        return train(self._load(), training, self._options, self)

    def restore(self, folder: Path) -> None:
        self._folder, self._learner = folder, None

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        learner, pairs = self._learner or self._load(), list(map(pair_of, queries))
        documents: dict[Document, list[int]] = {}
        for i, (a, _) in enumerate(pairs):
            documents.setdefault(a.document, []).append(i)
        for document, positions in documents.items():
            scores = learner.scores(document, [(pairs[i][0].index, pairs[i][1].index) for i in positions])
            yield from ((i, scored(queries[i], score)) for i, score in zip(positions, scores, strict=True))


class EndToEnd(Streamline):
    """A fine-tuned encoder that ranks each mention's antecedents (Lee et al. 2017)."""

    ranks = True
