"""Values from plugins as plain JSON, or a refusal before any work is lost to them."""

import json
import math
from collections.abc import Mapping
from types import NoneType
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from bench_harness._util.errors import UserError

_ALWAYS_PLAIN = frozenset({NoneType, str, int, bool})
_SEQUENCES = (list, tuple)
_MAPPINGS = (dict, Mapping)  # Asking for `dict` first is much quicker.


def plain(value: Any, where: str) -> Any:
    """The value as it would be read back from JSON. NumPy's numbers and arrays become Python's."""
    kind = type(value)
    if kind in _ALWAYS_PLAIN:
        return value
    if kind is float:
        if not math.isfinite(value):
            raise UserError(f"{where} holds {value}, which cannot be stored. Give a finite number.")
        return value
    if isinstance(value, _SEQUENCES):
        # Vectors are long, and nearly always fine.
        if not value or (set(map(type, value)) == {float} and math.isfinite(sum(value))):
            return list(value)
        return [plain(item, where) for item in value]
    if isinstance(value, _MAPPINGS):
        return {key if type(key) is str else _plain_key(key, where): plain(item, where) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return plain(value.tolist(), where)
    if isinstance(value, str | int | float):  # A subclass, such as an enumeration, is written as its base.
        return value
    raise UserError(f"{where} holds a {kind.__name__}, which cannot be stored. Give text, numbers or lists.")


def _plain_key(key: Any, where: str) -> str:
    if isinstance(key, str):
        return key
    if isinstance(number := plain(key, where), int | float):
        return str(number)
    raise UserError(f"{where} has a {type(key).__name__} as a key, which cannot be stored. Give text.")


def json_bytes(value: Any) -> bytes:
    """A plain value as one line of JSON in ASCII. Pydantic writes it in a fifth of the time that `json` takes."""
    try:
        return to_json(value, ensure_ascii=True)
    except PydanticSerializationError:  # A JSON file can hold half of a surrogate pair, which only `json` writes.
        return json.dumps(value).encode()
