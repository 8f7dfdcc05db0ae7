"""`docs/options.md`, from the options' own classes."""

from collections.abc import Iterator

from bench_harness import Options, Registry
from bench_harness._engine.request import CORE_OPTIONS
from bench_harness._plugins.registry import KINDS
from bench_harness._views.catalogue import default_of, usage_of

HEAD = """\
# Options

Set an option with `-o KEY=VALUE`, or in a [config file](running.md#choices), sweep or card. A list is typed as `a,b` or
`[a, b]`, and `none` unsets. `bench list KIND NAME` prints the same for any component, a plugin's too.

<!-- Written by `python docs/publish`. -->
"""


def _table(fields: type[Options], section: str) -> Iterator[str]:
    if fields.model_fields:
        yield from ("| Option | Default | Meaning |", "|---|---|---|")
        for name, field in fields.model_fields.items():
            meaning = (field.description or "").replace("</think>", "`</think>`")
            yield f"| `{section}.{name}` | `{default_of(field.default)}` | {meaning} |"
        yield ""


def _lines() -> Iterator[str]:
    yield from (HEAD, "## Core", "")
    for section, fields in CORE_OPTIONS.items():
        yield from _table(fields, section)
    for kind in KINDS:
        yield from (f"## {kind.capitalize()}s", "")
        sharing: dict[type[Options], list[str]] = {}
        for entry in Registry().entries(kind):
            if entry.plugin.distribution == "bench-harness" and entry.component.options.model_fields:
                sharing.setdefault(entry.component.options, []).append(usage_of(entry))
        for fields, names in sharing.items():
            yield from ("### " + ", ".join(f"`{name}`" for name in names), "")
            yield from _table(fields, f"metric.{names[0]}" if kind == "metric" else kind)


def options_page() -> str:
    return "\n".join(_lines())
