"""Keeping keys and passwords out of a run's record, which gets published."""

import re
from collections.abc import Mapping
from typing import Any

SECRET = "(secret)"
"""What a record has in place of a key or a password."""

_NAME = r"(?:(?:[\w-]*[_-])?(?:api[_-]?key|password|secret|(?:access|auth|api|hf)[_-]token)|token|authorization)"
_FIELD = re.compile(
    rf"""
    (?P<key> (?:^|[{{,]) \s* ["']? {_NAME} ["']? \s* : [ \t]* )
    (?P<value> "(?:[^"\\]|\\.)+" | '[^']+' | (?!true|false|null) [^\s"'{{\[,}}] [^,}}\n]* )
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
"""A field of JSON or YAML text that is named as a secret is."""
_LOGIN = re.compile(r"(?<=://)[^\s/@]+(?=@)")
"""The user's name and password in an address."""


def without_secrets(value: Any) -> Any:
    """Options with `SECRET` for whatever is named as a key or a password is, at any depth, and within texts too."""
    if isinstance(value, Mapping):
        return {key: SECRET if _is_secret(key, part) else without_secrets(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(part) for part in value]
    if isinstance(value, str):
        return _LOGIN.sub(SECRET, _FIELD.sub(_hidden, value))
    return value


def _is_secret(key: Any, value: Any) -> bool:
    is_named_so = re.fullmatch(_NAME, str(key).rpartition(".")[2], re.IGNORECASE)
    return bool(is_named_so and value and isinstance(value, str))


def _hidden(field: re.Match[str]) -> str:
    if "{{" in field["value"]:  # It is a line of a template, such as `Token: "{{ word }}"`.
        return field[0]
    return f'{field["key"]}"{SECRET}"'
