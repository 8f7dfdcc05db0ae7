"""Finding plugins, and the components that they offer."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from bench_harness._api import hooks
from bench_harness._api.hooks import Component
from bench_harness._util.errors import UserError, log, unknown
from bench_harness._util.hashing import digest

KINDS = ("task", "prompter", "model", "metric", "slicer")


@dataclass(frozen=True, kw_only=True)
class Plugin:
    name: str
    distribution: str
    version: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    component: Component[Any]
    plugin: Plugin


class Registry:
    """The installed plugins, and any single-file ones, less those that are turned off by name."""

    def __init__(self, *, files: Iterable[str | Path] = (), disabled: Iterable[str] = ()) -> None:
        self.plugins: dict[Plugin, str] = {}
        """Each plugin's state: `loaded`, `off` or `broken`."""
        self._entries: dict[str, dict[str, list[Entry]]] = {kind: {} for kind in KINDS}
        off = {*disabled, *filter(None, os.environ.get("BENCH_DISABLE", "").split(","))}
        # pluggy's own loader stops at a broken plugin, and silently skips one whose name is taken.
        for point in entry_points(group="bench"):
            about = point.dist.metadata if point.dist else {"Name": "", "Version": ""}
            plugin = Plugin(name=point.name, distribution=about["Name"], version=about["Version"])
            if off & {plugin.name, plugin.distribution}:
                self.plugins[plugin] = "off"
            elif problem := self._load(plugin, point.load):
                log.warning("plugin '%s' (%s) is broken and was skipped: %s", plugin.name, plugin.distribution, problem)
        for path in dict.fromkeys(map(Path, files)):
            if path.suffix != ".py" or not path.is_file():
                raise UserError(f"the plugin {path} is not a Python file.")
            plugin = Plugin(name=path.stem, distribution=path.name, version=digest(path.read_bytes()))
            if problem := self._load(plugin, partial(_import_file, path)):
                raise UserError(f"the plugin {path} is broken: {problem}")
        names = {name for plugin in self.plugins for name in (plugin.name, plugin.distribution)}
        for name in set(disabled) - names:
            raise unknown("plugin", name, sorted(names))

    def _load(self, plugin: Plugin, load: Callable[[], object]) -> str | None:
        """Add all of a plugin's components, or none of them and say why."""
        manager = pluggy.PluginManager("bench")
        manager.add_hookspecs(hooks)
        try:
            manager.register(load(), plugin.name)
            manager.check_pending()
            found = [
                (kind, component.name, component)
                for kind in KINDS
                for offered in getattr(manager.hook, f"bench_{kind}s")()
                for component in offered
            ]
        except (Exception, SystemExit) as error:
            self.plugins[plugin] = "broken"
            return f"{type(error).__name__}: {error}"
        self.plugins[plugin] = "loaded"
        for kind, name, component in found:
            self._entries[kind].setdefault(name, []).append(Entry(component=component, plugin=plugin))
        return None

    def names(self, kind: str) -> list[str]:
        return sorted(self._entries[kind])

    def entries(self, kind: str) -> list[Entry]:
        return [entry for name in self.names(kind) for entry in self._entries[kind][name]]

    def entry(self, kind: str, name: str) -> Entry:
        claims = self._entries[kind].get(name)
        if not claims:
            raise unknown(kind, name, self.names(kind))
        if len(claims) > 1:
            owners = " and ".join(f"'{claim.plugin.name}' ({claim.plugin.distribution})" for claim in claims)
            raise UserError(f"the {kind} '{name}' is claimed by {owners}. Turn one off with --disable NAME.")
        return claims[0]

    def resolve(self, kind: str, name: str) -> tuple[Entry, str]:
        """The entry for `name` or `name:argument`, and the argument. Card paths and hub names need no prefix."""
        head, _, argument = name.partition(":")
        if head not in self._entries[kind]:
            if kind == "task" and name.lower().endswith((".yaml", ".yml")):
                head, argument = "card", name
            elif kind == "model" and ("/" in name or Path(name).is_dir() or not self._is_near_model(name)):
                head, argument = "transformers", name
        entry = self.entry(kind, head)
        if bool(argument) != bool(entry.component.argument):
            usage = f"{head}:{entry.component.argument}" if entry.component.argument else head
            raise UserError(f"the {kind} '{name}' should be written as {usage}.")
        return entry, argument

    def _is_near_model(self, name: str) -> bool:
        import difflib

        return ":" in name or bool(difflib.get_close_matches(name.lower(), self._entries["model"], cutoff=0.75))


def _import_file(path: Path) -> object:
    spec = importlib.util.spec_from_file_location(f"bench_plugin_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
