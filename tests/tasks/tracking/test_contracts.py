"""The tracking components keep the promises that every plugin must."""

import pytest

from bench_harness import testing


@pytest.mark.parametrize("task", ["propara", "openpi-open", "crepe", "boxes"])
def test_tasks(task):
    testing.check_task(task, sample=True)


@pytest.mark.parametrize(
    ("metric", "task"), [("propara", "propara"), ("openpi", "openpi-open"), ("box-contents", "boxes")]
)
def test_metrics(metric, task):
    testing.check_metric(metric, task)


@pytest.mark.parametrize(
    ("prompter", "task"), [("state-grid", "propara"), ("state-changes", "openpi-open"), ("states-first", "crepe")]
)
def test_prompters(prompter, task):
    testing.check_prompter(prompter, task, shots=2)


@pytest.mark.parametrize(
    ("model", "task"),
    [("grid-tagger", "propara"), ("nearest-step", "openpi-open"), ("box-guess", "boxes"), ("no-change", "crepe")],
)
def test_models(model, task):
    testing.check_model(model, task)
