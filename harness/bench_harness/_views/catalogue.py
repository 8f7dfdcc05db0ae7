"""What is installed, and what a task's data holds."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType

from bench_harness._api.options import Options
from bench_harness._plugins.registry import Entry, Registry
from bench_harness._store.runs import list_runs
from bench_harness._views.numbers import percent
from bench_harness._views.terminal import table, text

Parts = Iterator[RenderableType]


def usage_of(entry: Entry) -> str:
    component = entry.component
    return f"{component.name}:{component.argument}" if component.argument else component.name


def default_of(value: Any) -> str:
    """As it would be typed after `-o`."""
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "[]"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def components(registry: Registry, kind: str) -> Parts:
    def origin(entry: Entry) -> str:
        plugin = entry.plugin
        return "" if plugin.distribution == "bench-harness" else f" ({plugin.distribution} {plugin.version})"

    rows = [
        (text(usage_of(entry), "cyan"), entry.component.summary + origin(entry)) for entry in registry.entries(kind)
    ]
    yield table([f"{kind}s", ""], rows, left=(0, 1))


def component(registry: Registry, kind: str, name: str) -> Parts:
    entry = registry.entry(kind, name.partition(":")[0])
    yield text(f"{usage_of(entry)}: {entry.component.summary}", "bold")
    yield f"From {entry.plugin.distribution} {entry.plugin.version}."
    if entry.component.default_model:
        yield f"Its default model is {entry.component.default_model}."
    yield from options(entry.component.options, f"metric.{name}" if kind == "metric" else kind)


def options(fields: type[Options], section: str) -> Parts:
    rows = [
        (text(f"{section}.{name}={default_of(field.default)}", "cyan"), field.description or "")
        for name, field in fields.model_fields.items()
    ]
    yield table(["option and default", ""], rows, left=(0, 1)) if rows else "It has no options."


def plugins(registry: Registry) -> Parts:
    rows = [
        (x.name, x.distribution, x.version, state)
        for x, state in sorted(registry.plugins.items(), key=lambda p: p[0].name)
    ]
    yield table(["plugins", "distribution", "version", "state"], rows, left=range(4))


def runs() -> Parts:
    rows = [
        (
            run.id,
            f"{run.record.task} {run.record.split}",
            run.record.system,
            f"{run.record.examples:,}",
            percent(run.metrics[run.columns[-1]].value),
        )
        for run in list_runs()
    ]
    yield table(["run", "task", "system", "examples", "score"], rows, left=(1, 2))


def data_statistics(found: Mapping[str, Any]) -> Parts:
    splits = found["splits"].values()
    yield text(f"{found['task']}: {found['kind']} labels, from {', '.join(found['inputs'])}", "bold")
    titles = {
        "examples": "examples",
        "groups": "groups",
        "positives": "gold labels",
        "unlabelled": "examples with none",
    }
    rows = [[title, *(f"{split[key]:,}" for split in splits)] for key, title in titles.items()]
    rows += [
        [f"  {label}", *(f"{split['labels'][label]:,}" for split in splits)] for label in next(iter(splits))["labels"]
    ]
    yield table(["", *found["splits"]], rows)
    yield text(f"first example: {json.dumps(found['first'], ensure_ascii=False)[:600]}", "dim")
