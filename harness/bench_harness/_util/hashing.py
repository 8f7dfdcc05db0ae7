"""Digests, and the random streams that are derived from a seed and a name."""

import hashlib
import json
import random
from pathlib import Path


def digest(*parts: object) -> str:
    """A short, stable hash of JSON-like values. Anything else counts by its `repr`."""
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def digest_folder(folder: Path) -> str:
    """A hash of the content of the files directly in a folder."""
    hashes = {}
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb") as file:
            hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)


def seeded(*parts: str | int) -> random.Random:
    """A generator that depends on its parts alone, so that order, sharding and resuming change no draw."""
    return random.Random("\0".join(map(str, parts)))
