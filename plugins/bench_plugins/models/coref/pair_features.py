"""`pair-features`: logistic regression on the sieve's features, and on what a frozen encoder makes of two mentions."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from typing_extensions import override

from bench_harness import Answer, Array, Classify, Context, Query, Training, UserError, progress
from bench_plugins.models.coref.encoder_model import EncoderModel
from bench_plugins.models.coref.features import named_features
from bench_plugins.models.coref.options import PairFeatureOptions
from bench_plugins.models.coref.pair_queries import Pair, pairs_by_document, scored

if TYPE_CHECKING:
    from bench_plugins.models.coref.attention import PairEncoder

NAMED_SCALE = 3.0
"""Named features are penalised less than the encoder's standardised ones."""
SOURCES_AT_ONCE = 256


class PairFeatures(EncoderModel):
    """Scores pairs with a linear model. Its checkpoint is a JSON file with a weight for each feature."""

    kinds = trainable = needs_fit = frozenset({Classify})
    inputs = ("a", "b")

    def __init__(self, options: PairFeatureOptions, context: Context) -> None:
        super().__init__(options.encoder, options)
        self._options = options
        if options.closure == 0:
            self.traits = frozenset({"ignores-group"})

    @cached_property
    def _encoder(self) -> "PairEncoder":
        from bench_plugins.models.coref.attention import PairEncoder

        return PairEncoder(self._weights, self._options.reach)

    @override
    def fit(self, training: Training) -> Mapping[str, Any]:
        from scipy import sparse
        from sklearn.feature_extraction import DictVectorizer
        from sklearn.linear_model import LogisticRegression

        lessons = training.lessons(0)
        documents = list(pairs_by_document([lesson.query for lesson in lessons]).values())
        gold = [bool(lessons[position].target) for pairs in documents for position in pairs]
        if len(set(gold)) < 2:
            raise UserError("pair-features needs both positive and negative pairs to fit on.")

        encoded = self._encode_all(documents)
        centre = encoded.mean(0)
        spread = encoded.std(0) + 1e-6
        encoded -= centre
        encoded /= spread
        vectoriser = DictVectorizer()
        names = (named_features(*pair, sieve=True) for pairs in documents for pair in pairs.values())
        named = vectoriser.fit_transform(dict.fromkeys(row, NAMED_SCALE) for row in names)
        features = sparse.hstack([sparse.csr_array(encoded), sparse.csr_array(named)], format="csr")
        fitted = LogisticRegression(C=self._options.c, max_iter=1000).fit(features, gold)

        # The scaling of the features is folded into their weights, so the checkpoint applies to raw features.
        encoded_weights, named_weights = np.split(fitted.coef_[0], [encoded.shape[1]])
        content = {
            "encoded": (encoded_weights / spread).tolist(),
            "named": dict(zip(vectoriser.feature_names_, (NAMED_SCALE * named_weights).tolist(), strict=True)),
            "bias": float(fitted.intercept_[0] - encoded_weights / spread @ centre),
        }
        (training.folder / "weights.json").write_text(json.dumps(content), encoding="utf-8")
        return {"features": features.shape[1]}

    def _encode_all(self, documents: Sequence[Mapping[int, Pair]]) -> Array:
        blocks = []
        with progress("encoding", total=len(documents)) as bar:
            for pairs in documents:
                blocks.append(self._encoder.features(list(pairs.values())))
                bar.update(1)
        return np.concatenate(blocks)

    @override
    def restore(self, folder: Path) -> None:
        self._fitted = json.loads((folder / "weights.json").read_bytes())

    @override
    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        from scipy.special import expit

        named_weights = self._fitted["named"]
        for by_position in pairs_by_document(queries).values():
            pairs = list(by_position.values())
            named = [sum(named_weights.get(name, 0) for name in named_features(*pair, sieve=True)) for pair in pairs]
            encoded = np.einsum("pf,f->p", self._encoder.features(pairs), self._fitted["encoded"])
            scores = expit(encoded + named + self._fitted["bias"])
            closed = close_chains([(a.index, b.index) for a, b in pairs], scores, self._options.closure)
            for position, score in zip(by_position, closed, strict=True):
                yield position, scored(queries[position], score)


def close_chains(pairs: Sequence[tuple[int, int]], scores: Array, share: float) -> Array:
    """Move each score towards that of the best path between its mentions, where a path's score is a product."""
    from scipy.sparse import csgraph, csr_array

    if share == 0:
        return scores
    ends = np.array(pairs, dtype=np.int32)
    size = ends.max() + 1
    distinct, positions = np.unique(ends, axis=0, return_index=True)
    lengths = -np.log(scores[positions].clip(min=1e-300))
    graph = csr_array((lengths, (distinct[:, 0], distinct[:, 1])), shape=(size, size))

    first, second = ends.T
    best = scores.copy()
    for start in range(0, size, SOURCES_AT_ONCE):
        end = min(size, start + SOURCES_AT_ONCE)
        distances = csgraph.dijkstra(graph, directed=False, indices=range(start, end))
        here = (start <= first) & (first < end)
        best[here] = np.maximum(scores[here], np.exp(-distances[first[here] - start, second[here]]))
    return np.asarray(scores + share * (best - scores))
