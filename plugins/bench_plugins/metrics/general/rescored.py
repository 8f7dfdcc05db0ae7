"""Accuracy under each way of scoring the options, from the scores that a prompter keeps in `Reading.parts`."""

import math
from collections.abc import Sequence

import numpy as np
from typing_extensions import override

from bench_harness import Array, Example, Outcomes, Prediction, UserError
from bench_plugins.metrics.general.answers import Mean


class _Rescored(Mean):
    """The share of examples whose gold label has the top score in one part. It is undefined without that part."""

    part: str
    needs_scores = True

    @override
    def check(self, examples: Sequence[Example]) -> None:
        if not examples[0].space.exclusive:
            raise UserError(f"accuracy_{self.part} can be measured only where one option is right.")

    @override
    def values(self, outcomes: Outcomes) -> Array:
        return np.array(list(map(self._value, outcomes.examples, outcomes.predictions)))

    def _value(self, example: Example, prediction: Prediction) -> float:
        scores = (prediction.parts or {}).get(self.part)
        if scores is None:
            return math.nan
        if not any(scores.values()):
            return 0.0
        return float(max(scores, key=scores.__getitem__) in example.labels)


class Plain(_Rescored):
    """Accuracy when an option's score is the sum of its tokens' log-probabilities."""

    part = "plain"
    directions = {"accuracy_plain": "higher"}


class PerCharacter(_Rescored):
    """Accuracy when an option's summed log-probability is divided by its length in characters."""

    part = "per_character"
    directions = {"accuracy_per_character": "higher"}


class PerToken(_Rescored):
    """Accuracy when an option's summed log-probability is divided by its length in tokens."""

    part = "per_token"
    directions = {"accuracy_per_token": "higher"}
