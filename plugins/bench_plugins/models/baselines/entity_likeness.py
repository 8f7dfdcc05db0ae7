"""How alike two examples of an entity in a context are: the kernel of `entity-kernel`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from bench_harness import Array, UserError

ENTITY = "<entity>"
"""Stands for the entity's name, so that what is learnt of one entity holds for another in the same place."""

ARTICLES = frozenset({"a", "an", "the"})
ROWS_AT_ONCE = 512


@dataclass(frozen=True, kw_only=True)
class Cases:
    """Examples as the kernel reads them. Each field has a row for each example, and the vectors have length 1."""

    contexts: Sequence[str]
    steps: Sequence[str]
    entities: Sequence[str]
    step_vectors: Array
    entity_vectors: Array


@dataclass(frozen=True, kw_only=True)
class _Features:
    """A row for each example. The product of two rows of a matrix is their cosine."""

    step_meaning: Array
    entity_meaning: Array
    step_words: Any
    context_words: Any
    neighbours: Any
    is_named: Array


class Likeness:
    """Compares examples with those of training.

    The main term is a product, so two examples are most alike when their steps are alike and their entities are too,
    in meaning or in their place in the step. That tells the knife from the bread in "Cut the bread with a knife".
    """

    def __init__(self, training: Cases, context_weight: float) -> None:
        self._context_weight = context_weight
        self._step_centre = training.step_vectors.mean(0)
        self._entity_centre = training.entity_vectors.mean(0)
        steps = _masked(training.steps, training.entities)
        if not any(steps):
            raise UserError("entity-kernel found no word to learn from in the last sentences of the contexts.")
        self._step_words = _tf_idf([_ngrams(words) for words in steps])
        self._context_words = _tf_idf([_ngrams(words) for words in _masked(training.contexts, training.entities)])
        self._neighbours = _tf_idf([neighbours(words) for words in steps])
        self._training = self._features(training)

    def to_training(self, cases: Cases) -> Array:
        """A row for each case and a column for each training example. An example's likeness to itself is 1."""
        own = self._features(cases)
        count = len(cases.steps)
        likeness = np.empty((count, len(self._training.is_named)), dtype=np.float32)
        for start in range(0, count, ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            likeness[rows] = self._compare(own, rows)
        return likeness

    def _compare(self, own: _Features, rows: slice) -> Array:
        """The likeness of some rows to the training examples. The weights were chosen on the dev split of `openpi`."""
        training = self._training
        step_meaning = np.exp(own.step_meaning[rows] @ training.step_meaning.T - 1)
        entity = np.exp(own.entity_meaning[rows] @ training.entity_meaning.T - 1)
        step_words = (own.step_words[rows] @ training.step_words.T).toarray()
        place = (own.neighbours[rows] @ training.neighbours.T).toarray()
        is_named_alike = own.is_named[rows, None] == training.is_named

        step = (2 * step_meaning + step_words) / 3
        total = step * (1 + 2 * entity + place + is_named_alike) + entity + place / 2
        if self._context_weight:
            total += self._context_weight * (own.context_words[rows] @ training.context_words.T).toarray()
        highest = 6.5 + self._context_weight  # This is the total when every part is 1.
        return np.asarray(total / highest)

    def _features(self, cases: Cases) -> _Features:
        from sklearn.preprocessing import normalize

        steps = _masked(cases.steps, cases.entities)
        contexts = _masked(cases.contexts, cases.entities)
        return _Features(
            step_meaning=normalize(cases.step_vectors - self._step_centre),
            entity_meaning=normalize(cases.entity_vectors - self._entity_centre),
            step_words=self._step_words.transform(map(_ngrams, steps)),
            context_words=self._context_words.transform(map(_ngrams, contexts)),
            neighbours=self._neighbours.transform(map(neighbours, steps)),
            is_named=np.array([ENTITY in words for words in steps]),
        )


def masked_words(text: str, entity: str) -> list[str]:
    """The words of a text but its articles, with `ENTITY` for each run of words from the entity's name."""
    parts = _words(entity)
    names = {_singular(name) for name in [*parts, "".join(parts)]}
    masked: list[str] = []
    for word in _words(text):
        if _singular(word) in names:
            if masked[-1:] != [ENTITY]:
                masked.append(ENTITY)
        elif word not in ARTICLES:
            masked.append(word)
    return masked


def neighbours(words: Sequence[str]) -> list[str]:
    """Features of the words around the entity, which hint at its role: "cut ENTITY" is not "with ENTITY"."""
    padded = ["<start>", *words, "<end>"]
    features = []
    for position, word in enumerate(padded):
        if word != ENTITY:
            continue
        features += ["named", f"previous={padded[position - 1]}", f"next={padded[position + 1]}"]
        features += [f"before={other}" for other in padded[max(0, position - 3) : position]]
        features += [f"after={other}" for other in padded[position + 1 : position + 3]]
    return features or ["not named"]


def _masked(texts: Sequence[str], entities: Sequence[str]) -> list[list[str]]:
    return [masked_words(text, entity) for text, entity in zip(texts, entities, strict=True)]


def _words(text: str) -> list[str]:
    """The words in lower case. A name such as `CoffeeMachine` is two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return re.findall(r"\w+", spaced.lower())


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def _ngrams(words: Sequence[str]) -> list[str]:
    """The words, and each pair of successive words."""
    return [*words, *map(" ".join, pairwise(words))]


def _tf_idf(rows: Sequence[list[str]]) -> Any:
    """A vectoriser that is fitted to these lists of features."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32).fit(rows)
