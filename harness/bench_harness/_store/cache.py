"""Answers in SQLite, written as they arrive."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path

from bench_harness._api.model import Model
from bench_harness._api.queries import Answer, Query
from bench_harness._util.errors import UserError
from bench_harness._util.folders import cache_dir
from bench_harness._util.hashing import digest

SECONDS_BETWEEN_WRITES = 0.5


def _hash(value: object) -> bytes:
    return hashlib.sha256(repr(value).encode(errors="surrogatepass")).digest()[:16]


def keys_of(queries: Sequence[Query]) -> list[bytes]:
    """A hash of each query's kind and fields. Shots and options that many queries share are hashed once."""
    hashed: dict[int, bytes] = {}
    asked = {kind: [x.name for x in fields(kind) if x.repr and x.name != "prompt"] for kind in set(map(type, queries))}

    def once(value: object) -> bytes:
        return hashed.get(id(value)) or hashed.setdefault(id(value), _hash(value))

    def key(query: Query) -> bytes:
        kind, segments = type(query), [(segment.text, segment.role) for segment in query.prompt.segments]
        shared = b"".join([once(query.prompt.shots), *[once(getattr(query, name)) for name in asked[kind]]])
        return _hash((kind.__qualname__, segments, shared.hex()))

    return list(map(key, queries))


class AnswerCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._waiting: list[tuple[bytes, str]] = []
        self._written = 0.0

    def get(self, keys: Sequence[bytes]) -> dict[int, Answer]:
        """The answers that are known, by position."""
        found: dict[bytes, str] = {}
        for start in range(0, len(keys), 500):
            part = keys[start : start + 500]
            marks = ",".join("?" * len(part))
            found.update(self._connection.execute(f"SELECT key, answer FROM answers WHERE key IN ({marks})", part))
        return {i: Answer(**json.loads(found[key])) for i, key in enumerate(keys) if key in found}

    def put(self, key: bytes, answer: Answer) -> None:
        self._waiting.append((key, json.dumps(answer.as_json())))
        if time.monotonic() - self._written > SECONDS_BETWEEN_WRITES:
            self.flush()

    def flush(self) -> None:
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", self._waiting)
        self._waiting, self._written = [], time.monotonic()


@contextmanager
def open_cache(model: Model, *, weights: str = "", enabled: bool = True) -> Iterator[AnswerCache | None]:
    """The cache of one model, whose file is named by all that can change its answers."""
    fingerprint = model.fingerprint() if enabled and model.processes.rank == 0 else None
    if fingerprint is None:
        yield None
        return
    identity = model.identity
    options = identity.options.affecting("training", "answers")
    name = digest(identity.component, identity.version, options, fingerprint, weights)
    path = cache_dir() / "answers" / f"{name}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, answer TEXT NOT NULL)")
            cache = AnswerCache(connection)
            try:
                yield cache
            finally:
                cache.flush()
    except sqlite3.DatabaseError as error:
        raise _explain(error, path) from error


def _explain(error: sqlite3.DatabaseError, path: Path) -> UserError:
    if isinstance(error, sqlite3.OperationalError):
        return UserError(f"cannot write the cache {path}: {error}. Free some disk space, or set BENCH_CACHE_DIR.")
    return UserError(f"the cache {path} is damaged: {error}. Delete that file, or use --no-cache.")
