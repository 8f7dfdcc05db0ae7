"""Where cached answers and checkpoints lie, under today's keys or under the first release's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bench_harness._util.folders import cache_dir

MARKER = "checkpoint.json"
"""This file is written last, so a checkpoint folder without it is a training that has not finished."""


@dataclass(frozen=True, kw_only=True)
class Key:
    """The name that something is stored under."""

    name: str
    former: Callable[[], str] | None = None
    """Gives the name that the first release used for the same thing. It is called only if nothing has `name`."""


def answers_file(key: Key) -> Path:
    """The file of one model's cached answers, which need not exist yet."""
    return _place(cache_dir() / "answers", key, ".sqlite")


def checkpoint_folder(key: Key) -> Path:
    """The folder of one checkpoint, which need not exist yet."""
    return _place(cache_dir() / "checkpoints", key, "")


def _place(folder: Path, key: Key, suffix: str) -> Path:
    """Where an entry lies. One that has its former name keeps that, since runs and ensembles refer to it.

    An `.alias` file under today's name then leads there, so the former name is worked out only once.
    """
    current = folder / f"{key.name}{suffix}"
    if current.exists():
        return current
    alias = folder / f"{key.name}.alias"
    if alias.exists() and (target := alias.read_text(encoding="utf-8")) and (folder / target).exists():
        return folder / target
    if key.former is None:
        return current
    former = folder / f"{key.former()}{suffix}"
    if not former.exists():
        return current
    with suppress(OSError):  # A read-only cache is still of use.
        alias.write_text(former.name, encoding="utf-8")
    return former
