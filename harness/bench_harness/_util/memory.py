"""Making millions of small objects quickly."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def in_bulk() -> Iterator[None]:
    """Pause the collector of cycles, which would scan the growing heap again and again and find nothing.

    No model should work inside it, since tensors that are held by cycles would pile up.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def short_lived() -> Iterator[None]:
    """For a command that runs no model and then exits. Collecting, now or at exit, would take a sixth of its time."""
    atexit.register(gc.freeze)
    with in_bulk():
        yield
