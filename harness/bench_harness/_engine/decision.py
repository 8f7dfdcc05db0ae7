"""From scores to labels."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field

from bench_harness._api.data import Example, LabelSpace, Prediction
from bench_harness._api.options import Options, option
from bench_harness._api.prompter import Reading


class DecisionOptions(Options):
    threshold: Annotated[float, Field(ge=0, le=1)] | Literal["tune"] = option(
        0.5, "A label is predicted from this score up. `tune` takes the one with the best F1 on the tuning data."
    )
    at_least_one: bool = option(False, "For many-of labels: predict the top label even when it is under the threshold.")


def decide(scores: Mapping[str, float], space: LabelSpace, *, threshold: float, at_least_one: bool) -> tuple[str, ...]:
    """The labels that these scores stand for."""
    chosen = () if space.exclusive else tuple(name for name, score in scores.items() if score >= threshold)
    if not chosen and (space.exclusive or at_least_one) and any(scores.values()):
        return (max(scores, key=scores.__getitem__),)
    return chosen


def predictions_from(
    examples: Sequence[Example], readings: Sequence[Reading], *, threshold: float, at_least_one: bool
) -> list[Prediction]:
    return [
        Prediction(
            id=x.id,
            labels=r.labels
            if r.scores is None
            else decide(r.scores, x.space, threshold=threshold, at_least_one=at_least_one),
            scores=r.scores,
            valid=r.valid,
            off_list=r.off_list,
            parts=r.parts,
        )
        for x, r in zip(examples, readings, strict=True)
    ]


def best_threshold(examples: Sequence[Example], readings: Sequence[Reading], *, at_least_one: bool) -> float:
    """The threshold with the best micro F1, half-way between the two scores that it separates."""
    hits = predicted = 0
    cells = []
    for example, reading in zip(examples, readings, strict=True):
        scores = reading.scores or {}
        forced = max(scores, key=scores.__getitem__) if at_least_one and any(scores.values()) else None
        if forced is not None:
            hits, predicted = hits + (forced in example.labels), predicted + 1
        cells += [(score, name in example.labels) for name, score in scores.items() if name != forced]
    cells.sort(reverse=True)
    gold = sum(len(example.labels) for example in examples)
    best, threshold = 2 * hits / max(1, gold + predicted), 1.0
    for i, (score, is_gold) in enumerate(cells):
        hits, predicted = hits + is_gold, predicted + 1
        below = cells[i + 1][0] if i + 1 < len(cells) else -score
        if (below < score or i + 1 == len(cells)) and 2 * hits / (gold + predicted) > best:
            best, threshold = 2 * hits / (gold + predicted), (score + below) / 2
    return threshold
