"""`logreg`: one logistic regression for each label, on TF-IDF features."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bench_harness import Answer, Array, Classify, Context, Mention, Model, Query, Training, UserError, progress
from bench_plugins.fields import fields_of
from bench_plugins.models.baselines.options import LogRegOptions
from bench_plugins.models.coref.features import named_features

SHORT_INPUT = 40
"""Inputs that average fewer characters get character n-grams too."""


class LogReg(Model):
    """The checkpoint is arrays and JSON, not a pickle, so it opens under any later scikit-learn."""

    kinds = trainable = needs_fit = frozenset({Classify})
    traits = frozenset({"closed-labels", "fixed-labels", "ignores-group"})

    def __init__(self, options: LogRegOptions, context: Context) -> None:
        self._options = options

    def fingerprint(self) -> Mapping[str, Any]:
        return {}

    def _views(self, query: Query) -> dict[str, str]:
        """The texts that each get their own features."""
        assert isinstance(query, Classify)
        inputs = query.item.inputs
        if isinstance(inputs.get("a"), Mention) and isinstance(inputs.get("b"), Mention):
            return {"pair": " ".join(named_features(inputs["a"], inputs["b"]))}
        if self._options.features == "prompt":
            return {"prompt": query.prompt.text}
        fields = fields_of(query.item)
        return {name: str(fields["last_step" if name == "context" else name]) for name in inputs}

    def _vectoriser(self, view: str, unit: str, **settings: Any) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        if view == "pair":
            return TfidfVectorizer(analyzer=str.split, binary=True, norm=None, **settings)
        return TfidfVectorizer(
            analyzer=unit, ngram_range=(1, self._options.ngrams) if unit == "word" else (2, 5), **settings
        )

    def fit(self, training: Training) -> Mapping[str, Any]:
        from scipy import sparse

        lessons = training.lessons(0)
        assert isinstance(lessons[0].query, Classify)
        space, views = lessons[0].query.item.space, [self._views(lesson.query) for lesson in lessons]
        blocks, described = [], []
        for view in views[0]:
            texts = [row[view] for row in views]
            short = view not in ("pair", "prompt") and sum(map(len, texts)) < SHORT_INPUT * len(texts)
            for unit in ("word", "char_wb") if short else ("word",):
                vectoriser = self._vectoriser(view, unit, min_df=self._options.min_df)
                try:
                    blocks.append(vectoriser.fit_transform(texts))
                except ValueError:  # No n-gram is left of this input.
                    continue
                if view == "pair":  # These are indicators: a rare one is not the more telling.
                    vectoriser.idf_ = np.full_like(vectoriser.idf_, 0.2)
                    blocks[-1] = vectoriser.transform(texts)
                described.append([view, unit, vectoriser.get_feature_names_out().tolist(), vectoriser.idf_.tolist()])
        if not blocks:
            raise UserError("logreg found no word to learn from. Lower model.min_df, or try -o model.features=fields.")
        gold = np.array([[name in lesson.target for name in space.names] for lesson in lessons])
        weights = self._regress(
            sparse.hstack(blocks, format="csr"), gold, chain=self._options.chain and not space.exclusive
        )
        np.save(training.folder / "weights.npy", weights)
        (training.folder / "features.json").write_text(json.dumps([space.names, described]), encoding="utf-8")
        return {"features": sum(block.shape[1] for block in blocks)}

    def _regress(self, features: Any, gold: Array, *, chain: bool) -> Array:
        """A column for each label: weights for the features, then for the earlier labels, then the bias."""
        from scipy import sparse
        from sklearn.linear_model import LogisticRegression

        weights = np.zeros((features.shape[1] + gold.shape[1] + 1, gold.shape[1]), dtype=np.float32)
        with progress("fitting", total=gold.shape[1]) as bar:
            for j, column in enumerate(gold.T):
                seen = sparse.hstack([features, gold[:, :j]], format="csr") if chain else features
                if column.all() or not column.any():
                    weights[-1, j] = 20 if column.all() else -20
                else:
                    fitted = LogisticRegression(C=self._options.c, solver="liblinear", random_state=0).fit(seen, column)
                    weights[: seen.shape[1], j], weights[-1, j] = fitted.coef_[0], fitted.intercept_[0]
                bar.update(1)
        return weights

    def restore(self, folder: Path) -> None:
        self._folder = folder
        self.__dict__.pop("_fitted", None)

    @cached_property
    def _fitted(self) -> tuple[list[str], list[tuple[str, Any]], Array]:
        names, described = json.loads((self._folder / "features.json").read_bytes())
        vectorisers = [(view, self._vectoriser(view, unit, vocabulary=words)) for view, unit, words, _ in described]
        for (_, vectoriser), (*_, idf) in zip(vectorisers, described, strict=True):
            vectoriser.idf_ = np.array(idf)
        return names, vectorisers, np.load(self._folder / "weights.npy")

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        from scipy import sparse, special

        names, vectorisers, weights = self._fitted
        views = list(map(self._views, queries))
        features = sparse.hstack(
            [vectoriser.transform([row[view] for row in views]) for view, vectoriser in vectorisers]
        )
        logits = features @ weights[: features.shape[1]] + weights[-1]
        for j in range(len(names)) if self._options.chain else ():
            logits += np.outer(logits[:, j] > 0, weights[features.shape[1] + j])
        for i, (query, scores) in enumerate(zip(queries, special.expit(logits), strict=True)):
            assert isinstance(query, Classify)
            space, known = query.item.space, dict(zip(names, scores.tolist(), strict=True))
            total = sum(known[name] for name in space.names) if space.exclusive else 1
            yield i, Answer(scores={name: known[name] / total for name in space.names})
