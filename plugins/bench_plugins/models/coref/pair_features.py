"""`pair-features`: logistic regression on the sieve's features, and on what a frozen encoder makes of two mentions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bench_harness import (
    Answer,
    Array,
    Classify,
    Context,
    Document,
    Mention,
    Model,
    Query,
    Training,
    UserError,
    progress,
)
from bench_plugins.models.coref.features import named_features
from bench_plugins.models.coref.options import PairFeatureOptions
from bench_plugins.models.coref.rules import pair_of, scored
from bench_plugins.models.hf.weights import Weights

if TYPE_CHECKING:
    from bench_plugins.models.coref.reading import Reader

Pair = tuple[Mention, Mention]
NAMED_SCALE = 3.0
"""Named features are penalised less than the encoder's standardised ones."""


class PairFeatures(Model):
    kinds = trainable = needs_fit = frozenset({Classify})
    inputs = ("a", "b")

    def __init__(self, options: PairFeatureOptions, context: Context) -> None:
        self._options, self._weights = options, Weights(options.encoder, options)

    def fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.revision}

    def former_fingerprint(self) -> Mapping[str, Any]:
        return {"revision": self._weights.former_revision}

    def describe(self) -> Mapping[str, Any]:
        return self._weights.describe()

    @cached_property
    def _reader(self) -> "Reader":
        from bench_plugins.models.coref.reading import Reader

        return Reader(self._weights, self._weights.source, attn_implementation="eager")

    def _encoded(self, pairs: Sequence[Pair]) -> Array:
        """For pairs of one document: each head's attention either way, and each layer's cosine."""
        import torch

        document, reader = pairs[0][0].document, self._reader
        places = [tuple(document.sentences[mention.span.first] for mention in pair) for pair in pairs]
        rows = {}
        for sentences in dict.fromkeys(places):
            passage = reader.passage(document, sentences)
            ids, column = passage.ids[: reader.room], {index: n for n, index in enumerate(passage.pieces)}
            member = torch.zeros(len(column), len(ids) + 2, device=reader.network.device)
            for index, pieces in passage.pieces.items():
                member[column[index], [min(piece, len(ids) - 1) + 1 for piece in pieces]] = 1
            mean = member / member.sum(1, keepdim=True)
            with torch.inference_mode():
                output = reader.run(ids, output_attentions=True, output_hidden_states=True)
            attention = (mean @ torch.cat(output.attentions).flatten(0, 1).float() @ member.T).sqrt()
            states = torch.cat(output.hidden_states).float()
            spans = torch.nn.functional.normalize(mean @ (states - states[:, 1:-1].mean(1, keepdim=True)), dim=2)
            table = torch.cat([attention, attention.mT, spans @ spans.mT]).cpu().numpy()
            for n, (a, b) in enumerate(pairs):
                if places[n] == sentences:
                    rows[n] = table[:, column[a.index], column[b.index]]
        return np.array([rows[n] for n in range(len(pairs))])

    def fit(self, training: Training) -> Mapping[str, Any]:
        from scipy import sparse
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import LogisticRegression

        lessons = training.lessons(0)
        documents, blocks = _by_document([lesson.query for lesson in lessons]), []
        gold = [bool(lessons[i].target) for pairs in documents for i in pairs]
        if len(set(gold)) < 2:
            raise UserError("pair-features needs both positive and negative pairs to fit on.")
        with progress("encoding", total=len(documents)) as bar:
            for pairs in documents:
                blocks.append(self._encoded(list(pairs.values())))
                bar.update(1)
        dense, vectoriser = np.concatenate(blocks), DictVectorizer()
        names = (named_features(*pair, sieve=True) for pairs in documents for pair in pairs.values())
        named = vectoriser.fit_transform(dict.fromkeys(row, NAMED_SCALE) for row in names)
        centre, spread = dense.mean(0), dense.std(0) + 1e-6
        features = sparse.hstack([sparse.csr_array((dense - centre) / spread), named], format="csr")
        fitted = LogisticRegression(C=self._options.c, max_iter=1000).fit(features, gold)
        own, rest = np.split(fitted.coef_[0], [dense.shape[1]])
        content = {
            "encoded": (own / spread).tolist(),
            "named": dict(zip(vectoriser.feature_names_, (NAMED_SCALE * rest).tolist(), strict=True)),
            "bias": float(fitted.intercept_[0] - own / spread @ centre),
        }
        (training.folder / "weights.json").write_text(json.dumps(content), encoding="utf-8")
        return {"features": features.shape[1]}

    def restore(self, folder: Path) -> None:
        self._fitted = json.loads((folder / "weights.json").read_bytes())

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        from scipy.special import expit

        for by_position in _by_document(queries):
            pairs, fitted = list(by_position.values()), self._fitted
            named = [sum(fitted["named"].get(name, 0) for name in named_features(*pair, sieve=True)) for pair in pairs]
            scores = expit(self._encoded(pairs) @ fitted["encoded"] + named + fitted["bias"])
            closed = close_chains([(a.index, b.index) for a, b in pairs], scores, self._options.closure)
            yield from ((i, scored(queries[i], score)) for i, score in zip(by_position, closed, strict=True))


def _by_document(queries: Sequence[Query]) -> list[dict[int, Pair]]:
    documents: dict[Document, dict[int, Pair]] = {}
    for i, pair in enumerate(map(pair_of, queries)):
        documents.setdefault(pair[0].document, {})[i] = pair
    return list(documents.values())


def close_chains(pairs: Sequence[tuple[int, int]], scores: Array, share: float) -> Array:
    """Move each score towards that of the best path between its mentions, where a path's score is a product."""
    first, second = np.array(pairs).T
    best = np.zeros((second.max() + 1,) * 2)
    best[first, second] = best[second, first] = scores
    for via in range(len(best)):
        best = np.maximum(best, np.outer(best[via], best[via]))
    return np.asarray(scores + share * (best[first, second] - scores))
