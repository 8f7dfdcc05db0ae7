"""Digests, and the random streams that are derived from a seed and a name."""

import hashlib
import json
import random
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from typing_extensions import override


def digest(*parts: object) -> str:
    """A short, stable hash of JSON-like values. Anything else counts by its `repr`."""
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def digest_folder(folder: Path, *, ignore: Collection[str] = ()) -> str:
    """A hash of the content of the files directly in a folder.

    It leaves out those whose names, in lower case, match a pattern in `ignore`, such as `*.md`.
    """
    hashes = {}
    for path in filter(Path.is_file, folder.iterdir()):
        if not any(fnmatchcase(path.name.lower(), pattern) for pattern in ignore):
            status = path.stat()
            hashes[path.name] = _hash_file(path.resolve(), (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest(hashes)


@cache
def _hash_file(path: Path, state: tuple[int, ...]) -> str:
    """A file's hash. Weights can take minutes, so a file is read again only when its `state` has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seeded(*parts: str | int) -> random.Random:
    """A generator that depends on its parts alone, so that order, sharding and resuming change no draw."""
    return random.Random(_seed_text(parts))


def _seed_text(parts: tuple[str | int, ...]) -> str:
    return "\0".join(map(str, parts))


class SeededOnUse(random.Random):
    """Draws what `seeded(*parts)` would, but is seeded by its first draw.

    Seeding is the slowest step of a simple example, and most of the generators that a prompter is given go unused.
    """

    gauss_next = None

    def __init__(self, *parts: str | int) -> None:
        self._parts = parts

    def _seed_if_unused(self) -> None:
        if self._parts:
            self.seed(_seed_text(self._parts))

    @override
    def random(self) -> float:
        self._seed_if_unused()
        return super().random()

    @override
    def getrandbits(self, k: int) -> int:
        self._seed_if_unused()
        return super().getrandbits(k)

    @override
    def getstate(self) -> tuple[Any, ...]:
        self._seed_if_unused()
        return super().getstate()

    @override
    def seed(self, a: Any = None, version: int = 2) -> None:
        self._parts = ()
        super().seed(a, version)

    @override
    def setstate(self, state: tuple[Any, ...]) -> None:
        self._parts = ()
        super().setstate(state)
