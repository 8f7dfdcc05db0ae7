"""Where data, caches and runs are kept."""

import os
from pathlib import Path

import platformdirs


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def cache_dir() -> Path:
    """The folder of cached answers and checkpoints."""
    return _folder("BENCH_CACHE_DIR", platformdirs.user_cache_path("bench-harness"))


def data_dir() -> Path:
    """The folder of downloaded data."""
    return _folder("BENCH_DATA_DIR", cache_dir() / "data")


def runs_dir() -> Path:
    """The folder of stored runs."""
    return _folder("BENCH_RUNS_DIR", Path("runs"))


def shipped(name: str) -> Path:
    """A folder at the top of the repository, which a wheel holds inside this package."""
    packaged = Path(__file__).parents[1] / name
    return packaged if packaged.is_dir() else Path(__file__).parents[3] / name
