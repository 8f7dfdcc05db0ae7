"""The numbers of an lm-eval task, from the scores that its own code gave each example."""

import math
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from typing_extensions import override

from bench_harness import Array, Context, Example, Metric, Outcomes, Prediction, UserError, Verdict, log
from bench_plugins.lm_eval_tasks import NAME, MetricOptions
from bench_plugins.lm_eval_tasks.aggregations import SUMMED, Function, function_named, restored

SLOWEST_RESAMPLE = 0.05
"""Seconds. An aggregation that takes longer, as one does that runs a model, gets no interval."""

_FRACTION = re.compile(r"(?<![a-z])(acc|accuracy|em|exact_match|pass|pct|f1)(?![a-z])")
_UNITS = {"perplexity": "perplexity", "weighted_perplexity": "perplexity", "bits_per_byte": "bits per byte"}


class LmEvalMetric(Metric):
    """Its options say which numbers the task has, and how each is aggregated."""

    def __init__(self, options: MetricOptions, context: Context) -> None:
        self._options = options
        self._aggregations: dict[str, str] = {}
        self._warned: set[str] = set()
        self.directions: dict[str, Literal["higher", "lower"]] = {}
        self.units: dict[str, str] = {}
        for number, aggregation in options.numbers.items():
            self._add(number, aggregation)

    def _add(self, number: str, aggregation: str) -> None:
        self._aggregations[number] = aggregation
        self.directions[number] = "lower" if number in self._options.lower else "higher"
        if not _is_fraction(number, aggregation):
            self.units[number] = _UNITS.get(aggregation, "points")

    @override
    def check(self, examples: Sequence[Example]) -> None:
        if not self._options.numbers:
            raise UserError(f"the metric {NAME} is only for the tasks {NAME}:NAME, which have it already.")

    @override
    def measure(self, outcomes: Outcomes) -> Mapping[str, float]:
        # Scoring code can return numbers that its task file does not list. lm-eval takes their mean.
        for number in dict.fromkeys(name for prediction in outcomes.predictions for name in _scores(prediction)):
            if number not in self._aggregations:
                self._add(number, "mean")
        together = np.zeros(len(outcomes.examples), dtype=int)
        values = self.resampler(outcomes, together)(np.ones((1, 1)))
        return {number: float(value[0]) for number, value in values.items()}

    @override
    def resampler(self, outcomes: Outcomes, groups: Array) -> Callable[[Array], Mapping[str, Array]]:
        resamplers = {number: self._resampler_of(number, outcomes, groups) for number in self._aggregations}

        def resample(draws: Array) -> Mapping[str, Array]:
            with np.errstate(all="ignore"):
                return {number: resampler(draws) for number, resampler in resamplers.items()}

        return resample

    def _resampler_of(self, number: str, outcomes: Outcomes, groups: Array) -> Callable[[Array], Array]:
        """A function from draws to one number. Only the examples that have a score for it take part."""
        rows = [row for row, prediction in enumerate(outcomes.predictions) if number in _scores(prediction)]
        scores = [restored(_scores(outcomes.predictions[row])[number]) for row in rows]
        aggregation = self._aggregations[number]
        if not scores:
            return _undefined
        if aggregation not in SUMMED:
            function = function_named(aggregation, self._options.rules)
            if function is None:
                self._warn(f"{number} is left out, as it needs the code of the task's own file.")
                return _undefined
            return _Calls(function, scores, groups[rows], lambda problem: self._warn(f"{number} {problem}."))
        summed = SUMMED[aggregation]
        try:
            counts = np.asarray(summed.counts(scores), dtype=float)
        except (ValueError, TypeError, IndexError) as error:
            raise UserError(f"the scores for {number} do not suit its aggregation, {aggregation}: {error}") from error
        sums = np.zeros((groups.max() + 1, counts.shape[1]))
        np.add.at(sums, groups[rows], counts)
        return lambda draws: summed.from_counts(draws @ sums)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)

    @override
    def verdict_for(self, example: Example, prediction: Prediction) -> Verdict:
        """An answer is right if the first number that marks single answers gives it full marks.

        Without such a number it must be a right answer word for word. A text that is only scored is never wrong.
        """
        answer = ", ".join(prediction.labels)
        gold = ", ".join(example.labels)
        notes = (f"answered: {answer}", f"gold: {gold}") if prediction.labels else ()
        scores = _scores(prediction)
        for number in [*self._aggregations, *scores]:
            score = scores.get(number)
            if isinstance(score, int | float) and _is_fraction(number, self._aggregations.get(number, "mean")):
                return Verdict(right=score >= 1, notes=(*notes, f"{number}: {score:g}"))
        is_right = not prediction.labels or answer.strip() in map(str.strip, example.labels)
        return Verdict(right=is_right, notes=notes)


class _Calls:
    """Calls an aggregation once for each draw. `warn` is told why a number or its interval is missing."""

    def __init__(self, function: Function, scores: list[Any], groups: Array, warn: Callable[[str], None]) -> None:
        self._function = function
        self._scores = scores
        self._groups = groups
        self._warn = warn
        self._is_slow: bool | None = None

    def __call__(self, draws: Array) -> Array:
        if len(draws) == 1:
            return np.array([self._value(draws[0])])
        if self._is_slow is None:
            started = time.process_time()
            self._value(draws[0])
            self._is_slow = time.process_time() - started > SLOWEST_RESAMPLE
        if self._is_slow:
            self._warn("has no interval, as its aggregation is too slow to repeat for each resample")
            return _undefined(draws)
        return np.array([self._value(draw) for draw in draws])

    def _value(self, draw: Array) -> float:
        rows = np.repeat(np.arange(len(self._scores)), draw[self._groups].astype(int))
        try:
            return float(self._function([self._scores[row] for row in rows]))
        except Exception as error:  # It is the task's code, and the run's other numbers should not be lost to it.
            self._warn(f"is undefined on these examples or a resample, as its code raised {type(error).__name__}")
            return math.nan


def _scores(prediction: Prediction) -> Mapping[str, Any]:
    scores: Mapping[str, Any] = prediction.structure["scores"]
    return scores


def _undefined(draws: Array) -> Array:
    return np.full(len(draws), math.nan)


def _is_fraction(number: str, aggregation: str) -> bool:
    """Whether a number is known to be a share. Any other is shown as lm-eval gives it, since some are out of 100."""
    if aggregation in ("f1", "matthews_corrcoef"):
        return True
    return aggregation in ("mean", "nanmean") and _FRACTION.search(number.partition(",")[0]) is not None
