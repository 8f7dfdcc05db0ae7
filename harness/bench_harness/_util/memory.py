"""Keeping Python's collector of cycles from slowing work that makes millions of small objects."""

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
def rare_full_collections() -> Iterator[None]:
    """Have the collector scan the whole heap a hundred times less often, for work that holds much data throughout.

    Young objects are collected as usual, so a model may work inside it.
    """
    young, middle, full = gc.get_threshold()
    gc.set_threshold(young, middle, max(full, 1000))
    try:
        yield
    finally:
        gc.set_threshold(young, middle, full)


@contextmanager
def short_lived() -> Iterator[None]:
    """Collect nothing, now or at exit, in a command that runs no model. Collecting would take a sixth of its time."""
    atexit.register(gc.freeze)
    with in_bulk():
        yield
