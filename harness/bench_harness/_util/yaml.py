"""YAML as data only: every scalar stays text until a typed record reads it, and errors name their line."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bench_harness._util.errors import UserError, unknown

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_ALIASES = 100
MAX_NODES = 100_000

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
R = TypeVar("R", bound=BaseModel)
Location = tuple[str | int, ...]


class Record(BaseModel):
    """A typed, frozen record that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True)


def later(default: Any) -> Any:
    """Declare a field that format 1 lacks. It is left out of what is written while it has its default."""
    return Field(default, exclude_if=lambda value: value == default)


def read_text(path: Path, *, max_bytes: int) -> str:
    """A UTF-8 file of limited size, with its line ends made `\\n`."""
    try:
        if path.stat().st_size > max_bytes:
            raise UserError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: the encoding is not UTF-8. Save the file as UTF-8.") from error
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from error


def parse_yaml(text: str, source: str) -> tuple[Any, dict[Location, int]]:
    """The document, and the line of each key and item in it."""
    lines: dict[Location, int] = {(): 1}

    def convert(node: yaml.Node, at: Location) -> Any:
        if len(at) > MAX_DEPTH or len(lines) > MAX_NODES:
            raise UserError(f"{source}: its aliases expand past {MAX_DEPTH} levels or {MAX_NODES:,} values.")
        if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag:
            raise UserError(f"{source}, line {lines[at]}: YAML tags such as '{node.tag}' are not read.")
        if isinstance(node, yaml.ScalarNode):
            return node.value
        is_list = isinstance(node, yaml.SequenceNode)
        children = {}
        for position, entry in enumerate(node.value):
            head, child = (entry, entry) if is_list else entry
            key, line = position if is_list else head.value, head.start_mark.line + 1
            if isinstance(key, list):
                raise UserError(f"{source}, line {line}: put quotes around text that starts with a brace.")
            if key in children:
                raise UserError(f"{source}, line {line}: the key '{key}' is repeated.")
            lines[(*at, key)] = line
            children[key] = convert(child, (*at, key))
        return list(children.values()) if is_list else children

    try:
        _check_limits(text, source)
        root = yaml.compose(text, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source}, line {mark.line + 1}" if mark else source
        raise UserError(f"{where}: not valid YAML: {getattr(error, 'problem', error)}.") from error
    return ({} if root is None else convert(root, ())), lines


def _check_limits(text: str, source: str) -> None:
    depth = aliases = 0
    events: Any = yaml.parse(text, _Loader)
    for event in events:
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH or aliases > MAX_ALIASES:
            limit = f"{MAX_DEPTH} levels of nesting" if depth > MAX_DEPTH else f"{MAX_ALIASES} aliases"
            raise UserError(f"{source}, line {event.start_mark.line + 1}: past the limit of {limit}.")


def read_yaml(path: Path, record: type[R]) -> R:
    """Read a YAML file into a pydantic record. Any fault is a `UserError` with the file, the line and the cause."""
    document, lines = parse_yaml(read_text(path, max_bytes=MAX_BYTES), str(path))
    if not isinstance(document, dict):
        raise UserError(f"{path}, line 1: expected `key: value` lines.")
    try:
        return record.model_validate(document)
    except ValidationError as error:
        # A misspelt key also makes the right one missing, and is the more useful of the two to hear of.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        at = fault["loc"]
        known = max((at[:n] for n in range(len(at) + 1) if at[:n] in lines), key=len)
        where, key = f"{path}, line {lines[known]}", ".".join(map(str, known))
        if fault["type"] == "extra_forbidden" and len(at) == 1:
            raise unknown("key", key, record.model_fields, where=where) from error
        if fault["type"] == "missing":
            raise UserError(f"{where}: the key '{at[-1]}' is missing.") from error
        cause = fault["msg"].removeprefix("Value error, ")
        raise UserError(f"{where}: {key + ': ' if key else ''}{cause}.") from error
