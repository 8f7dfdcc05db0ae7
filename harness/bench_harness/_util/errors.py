"""Mistakes of the user's, which end in one plain message and no traceback."""

import difflib
import importlib
import logging
import os
from collections.abc import Iterable
from types import ModuleType

log = logging.getLogger("bench")


class UserError(Exception):
    """Something the user can put right. The message says what, and how."""


def is_first_process() -> bool:
    """Whether this process is the one that prints. A launcher such as torchrun starts several."""
    return os.environ.get("RANK", "0") == "0"


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    shown = ", ".join(name if len(name) <= 80 else name[:77] + "..." for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def unknown(what: str, name: str, known: Iterable[str], *, where: str = "") -> UserError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    names = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name[:200].casefold(), names, n=1)
    place = f"{where}: " if where else ""
    hint = f"Did you mean '{names[close[0]]}'? " if close else ""
    choices = f"Choose from: {some(names.values(), 30)}." if names else "There are none."
    return UserError(f"{place}unknown {what} '{some([name])}'. {hint}{choices}")


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(f"this needs the '{extra}' extra: pip install '.[{extra}]' in a clone of bench.") from error
