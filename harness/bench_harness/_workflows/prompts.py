"""What a model would be asked, as it would see it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bench_harness._api.data import take_groups
from bench_harness._api.queries import Choose
from bench_harness._engine.planning import make_plan
from bench_harness._engine.predicting import first_queries
from bench_harness._engine.request import make_request
from bench_harness._plugins.registry import Registry
from bench_harness._util.errors import log


def prompts(
    task: str | Path, *, config: str | Path | None = None, registry: Registry | None = None, **choices: Any
) -> Iterator[Mapping[str, Any]]:
    """The lines of `bench prompts --json`. `choices` are those of `run`. No weights are loaded.

    Without a model, nothing is cut and no chat template is applied.
    """
    plan = make_plan(make_request(config, task=task, **choices), registry or Registry(), modelless=True)
    component = plan.prompter.entry.component
    if not (plan.model or plan.request.train) and set(component.default_model_options) - set(plan.options):
        log.info("the default model gets other options: to see its prompts, add --model %s", component.default_model)
    examples, prompter = take_groups(plan.data.read(plan.split), plan.request.limit), plan.prompter.value
    exchanges = first_queries(examples, prompter, plan.shot_picker(), plan.request.seed)
    for example, exchange in zip(examples, exchanges, strict=True):
        for query in exchange.queries:
            seen = plan.model.value.render(query) if plan.model else query
            line: dict[str, Any] = {"example": example.id, "prompt": seen.prompt.text}
            line["target"] = prompter.target(example, query)
            if isinstance(query, Choose):
                line["options"] = [choice.name for choice in query.options]
            yield line
