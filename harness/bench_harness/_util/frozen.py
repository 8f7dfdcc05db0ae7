"""A quicker constructor for the frozen dataclasses of which a run makes millions."""

from dataclasses import MISSING, fields
from functools import update_wrapper
from typing import Any, TypeVar

T = TypeVar("T")


def quick_init(cls: type[T]) -> type[T]:
    """Give a dataclass that is frozen, keyword-only and slotted an `__init__` that takes half the time.

    The usual one calls `object.__setattr__`, which looks each slot up by its name. This one is generated in the same
    way, and does the same, but calls the slots' own setters. The class must have no `__post_init__`.
    """
    assert not hasattr(cls, "__post_init__")
    dataclass: Any = cls
    namespace: dict[str, Any] = {"MISSING": MISSING}
    parameters = []
    statements = []
    for field in fields(dataclass):
        name = field.name
        namespace[f"set_{name}"] = getattr(cls, name).__set__
        if field.default_factory is not MISSING:
            namespace[f"make_{name}"] = field.default_factory
            parameters.append(f"{name}=MISSING")
            statements.append(f"set_{name}(self, make_{name}() if {name} is MISSING else {name})")
        else:
            namespace[f"usual_{name}"] = field.default
            parameters.append(name if field.default is MISSING else f"{name}=usual_{name}")
            statements.append(f"set_{name}(self, {name})")
    exec(f"def __init__(self, *, {', '.join(parameters)}): {'; '.join(statements)}", namespace)
    dataclass.__init__ = update_wrapper(namespace["__init__"], dataclass.__init__)
    return cls
