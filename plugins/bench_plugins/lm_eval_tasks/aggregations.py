"""How a task's scores become one number.

lm-eval's usual aggregations are written here as functions of sums, so that a resample costs one matrix product and a
stored run needs none of lm-eval. The rest are called as they are.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench_harness import Array, import_extra, ratio

Function = Callable[[list[Any]], float]

_LOADED: dict[tuple[str, str], Function] = {}
"""The aggregations of the tasks that this process has loaded, by their task's rules and their name."""


@dataclass(frozen=True, kw_only=True)
class Summed:
    """An aggregation that depends only on sums over the examples."""

    counts: Callable[[Sequence[Any]], Any]
    """From the examples' scores to a row of numbers for each."""
    from_counts: Callable[[Array], Array]
    """From rows of summed counts to a number for each."""


def _with_ones(scores: Sequence[Any]) -> Array:
    return np.column_stack([np.asarray(scores, dtype=float), np.ones(len(scores))])


def _known_with_ones(scores: Sequence[Any]) -> Array:
    counts = _with_ones(scores)
    counts[np.isnan(counts[:, 0])] = 0
    return counts


def _quotient(totals: Array) -> Array:
    return np.asarray(totals[:, 0] / totals[:, 1])


def _perplexity(totals: Array) -> Array:
    return np.asarray(np.exp(-_quotient(totals)))


def _squared_errors(scores: Sequence[Any]) -> Array:
    return _with_ones([np.sum((np.eye(len(shares))[gold] - shares) ** 2) for gold, shares in scores])


def _class_counts(scores: Sequence[Any]) -> Array:
    """For each pair of gold and predicted class: whether they agree, then the gold and the prediction as indicators."""
    gold, predicted = np.array(scores).T
    classes = np.union1d(gold, predicted)
    return np.column_stack([gold == predicted, gold[:, None] == classes, predicted[:, None] == classes])


def _matthews(totals: Array) -> Array:
    gold, predicted = np.split(totals[:, 1:], 2, axis=1)
    size = gold.sum(axis=1)
    covariance = totals[:, 0] * size - (gold * predicted).sum(axis=1)
    variances = (size**2 - (gold**2).sum(axis=1)) * (size**2 - (predicted**2).sum(axis=1))
    return ratio(covariance, np.sqrt(variances))


def _binary_counts(scores: Sequence[Any]) -> Array:
    gold, predicted = np.array(scores).T
    if len(np.union1d(gold, predicted)) > 2:
        raise ValueError("lm-eval's `f1` is for two classes, and there are more")
    return np.column_stack([2 * ((gold == 1) & (predicted == 1)), (gold == 1).astype(int) + (predicted == 1)])


def _translation(name: str, **settings: int) -> Summed:
    """A corpus metric of sacreBLEU, through the statistics of each sentence that its own bootstrap uses."""

    def scorer() -> Any:
        return getattr(import_extra("sacrebleu", extra="lm-eval"), name)(**settings)

    def counts(scores: Sequence[Any]) -> Any:
        references = [[gold] if isinstance(gold, str) else gold for gold, _ in scores]
        texts = [text if isinstance(text, str) else text[0] for _, text in scores]
        return scorer()._extract_corpus_statistics(texts, list(zip(*references, strict=False)))

    def from_counts(totals: Array) -> Array:
        metric = scorer()
        return np.array([metric._compute_score_from_stats(row).score for row in totals.tolist()])

    return Summed(counts=counts, from_counts=from_counts)


SUMMED = {
    "mean": Summed(counts=_with_ones, from_counts=_quotient),
    "nanmean": Summed(counts=_known_with_ones, from_counts=_quotient),
    "perplexity": Summed(counts=_with_ones, from_counts=_perplexity),
    "weighted_perplexity": Summed(counts=list, from_counts=_perplexity),
    "bits_per_byte": Summed(counts=list, from_counts=lambda totals: -_quotient(totals) / math.log(2)),
    "brier_score": Summed(counts=_squared_errors, from_counts=_quotient),
    "f1": Summed(counts=_binary_counts, from_counts=lambda totals: ratio(totals[:, 0], totals[:, 1])),
    "matthews_corrcoef": Summed(counts=_class_counts, from_counts=_matthews),
    "bleu": _translation("BLEU"),
    "chrf": _translation("CHRF"),
    "chrf++": _translation("CHRF", word_order=2),
    "ter": _translation("TER"),
}


def name_of(function: Function, number: str, rules: str) -> str:
    """A name by which `function_named` finds a number's aggregation. One that lm-eval ships has its file in it."""
    from lm_eval.api.registry import AGGREGATION_REGISTRY

    from bench_plugins.lm_eval_tasks.finding import SHIPPED

    for name in AGGREGATION_REGISTRY:
        if AGGREGATION_REGISTRY[name] is function:
            return str(name)
    code = getattr(function, "__code__", None)
    name = f"the task's own for {number}"
    if code and code.co_qualname.isidentifier() and (path := Path(code.co_filename).resolve()).is_relative_to(SHIPPED):
        name = f"{path.relative_to(SHIPPED).as_posix()}:{code.co_name}"
    _LOADED[rules, name] = function
    return name


def function_named(name: str, rules: str) -> Function | None:
    """The aggregation of this name, if it is at hand.

    The name may come from someone else's run, so no file is imported but those that lm-eval ships.
    """
    if (rules, name) in _LOADED:
        return _LOADED[rules, name]
    import_extra("lm_eval.api.metrics", extra="lm-eval")  # This registers the aggregations.
    from lm_eval.api.registry import AGGREGATION_REGISTRY
    from lm_eval.tasks._yaml_loader import _load_module_with_cache

    from bench_plugins.lm_eval_tasks.finding import SHIPPED

    file, _, function = name.rpartition(":")
    path = (SHIPPED / file).resolve()
    found: Function | None = None
    if not file and name in AGGREGATION_REGISTRY:
        found = AGGREGATION_REGISTRY[name]
    elif path.is_relative_to(SHIPPED) and path.suffix == ".py" and path.is_file():
        module = _load_module_with_cache(path)
        found = getattr(module, function, None)
        if getattr(found, "__module__", None) != module.__name__:  # Not something that the file has imported.
            return None
    return found


def restored(score: Any) -> Any:
    """A stored score as an aggregation takes it."""
    score = _with_floats(score)
    return tuple(score) if isinstance(score, list) else score


def _with_floats(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_floats(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"float"}:
        return float(value["float"])
    return {key: _with_floats(item) for key, item in value.items()}
