"""Runs a task's own filters and scoring code, and keeps each example's scores as JSON."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lm_eval.api.instance import Instance

from bench_harness import Prediction
from bench_plugins.lm_eval_tasks.aggregations import name_of


class Grader:
    """Scores the responses to one task.

    A number has lm-eval's name for its metric. Where a task has several filters, that is `metric,filter`.
    """

    def __init__(self, task: Any, rules: str) -> None:
        self._task = task
        self._filters = task._filters
        self.aggregations: dict[str, str] = {}
        """The name of each number's aggregation, in the order of the task file."""
        self.lower: list[str] = []
        """The numbers for which lower is better."""
        for ensemble in self._filters:
            for metric, function in task.aggregation().items():
                number = self._number(getattr(metric, "__name__", metric), ensemble.name)
                self.aggregations[number] = name_of(function, number, rules)
                if task.higher_is_better().get(metric) is False:
                    self.lower.append(number)

    def _number(self, metric: str, filter_name: str) -> str:
        return metric if len(self._filters) == 1 else f"{metric},{filter_name}"

    def choices(self, row: Any) -> list[str]:
        """A row's choices, if the task has any."""
        if self._task.config.doc_to_choice is None:
            return []
        return [str(choice) for choice in self._task.doc_to_choice(row)]

    def grade(self, rows: Sequence[Any], predictions: Sequence[Prediction]) -> list[Prediction]:
        """The predictions with an answer in words, and with their scores in place of the model's responses."""
        requests = [
            _answered(row, prediction.structure["responses"]) for row, prediction in zip(rows, predictions, strict=True)
        ]
        for ensemble in self._filters:
            ensemble.apply([request for of_a_row in requests for request in of_a_row])
        graded = []
        for row, of_a_row, prediction in zip(rows, requests, predictions, strict=True):
            scores = {}
            for ensemble in self._filters:
                results = [request.filtered_resps[ensemble.name] for request in of_a_row]
                for metric, value in self._task.process_results(row, results).items():
                    scores[self._number(metric, ensemble.name)] = storable(value)
            graded.append(replace(prediction, labels=self._answer(row, of_a_row), structure={"scores": scores}))
        return graded

    def _answer(self, row: Any, requests: Sequence[Instance]) -> tuple[str, ...]:
        """The text after the first filter, or the likeliest choice. It is there to be shown, and is not scored."""
        response = requests[0].resps[0]
        if isinstance(response, str):
            return (str(requests[0].filtered_resps[self._filters[0].name]),)
        choices = self.choices(row)
        if self._task.OUTPUT_TYPE != "multiple_choice" or not 0 < len(choices) <= len(requests):
            return ()
        logprobs = [request.resps[0][0] for request in requests[: len(choices)]]
        return (choices[logprobs.index(max(logprobs))],)


def _answered(row: Any, responses: Sequence[Sequence[Any]]) -> list[Instance]:
    """A row's requests as lm-eval's filters take them. JSON has turned each (log-probability, greedy) into a list."""
    requests = []
    for place, repeats in enumerate(responses):
        restored = [tuple(response) if isinstance(response, list) else response for response in repeats]
        requests.append(Instance(request_type="", doc=row, arguments=(), idx=place, resps=restored))
    return requests


def storable(value: Any, *, strict: bool = True) -> Any:
    """A value as JSON, which `aggregations.restored` reads back. Unless `strict`, an unknown type is its name."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): storable(item, strict=strict) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item, strict=strict) for item in value]
    if isinstance(value, set | frozenset):
        return [storable(item, strict=strict) for item in sorted(value, key=str)]
    if strict:
        raise TypeError(f"a score holds a {type(value).__name__}, which cannot be stored")
    return type(value).__name__
