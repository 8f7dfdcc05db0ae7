"""Reading the baselines' checkpoints."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench_harness import UserError


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Within this, any failure to read the file, or to make sense of it, is an error with the path and the remedy."""
    try:
        yield path
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is damaged or missing. Delete the folder {path.parent} to train again.") from error


def read_json(path: Path) -> Any:
    """The content of a JSON file."""
    return json.loads(path.read_bytes())
