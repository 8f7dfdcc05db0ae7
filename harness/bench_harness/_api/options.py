"""Options: one typed class, from which `-o`, YAML, validation and help all follow."""

import re
import typing
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from bench_harness._util.errors import UserError, unknown
from bench_harness._util.yaml import Record, parse_yaml

Effect = Literal["training", "answers", "nothing"]


def option(default: Any, help: str, *, affects: Effect = "training", **limits: Any) -> Any:
    """Declare an option. `limits` are pydantic's, such as `ge=1`.

    `affects` says what a new value makes stale: checkpoints and answers (`training`), cached answers alone
    (`answers`), or neither (`nothing`).
    """
    return Field(default, description=help, json_schema_extra={"affects": affects}, **limits)


class Options(Record):
    """The base of every component's options."""

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, section: str) -> Self:
        """Validate values, which may be text as typed after `-o`."""
        typed = {}
        for key, value in values.items():
            name = key.replace("-", "_")
            if name not in cls.model_fields:
                raise unknown("option", f"{section}.{key}", [f"{section}.{known}" for known in cls.model_fields])
            typed[name] = _from_text(value, cls.model_fields[name].annotation, f"{section}.{key}")
        try:
            return cls.model_validate(typed)
        except ValidationError as error:
            place = error.errors()[0]["loc"][:1]
            causes = [
                fault["msg"].removeprefix("Value error, ") for fault in error.errors() if fault["loc"][:1] == place
            ]
            name = ".".join([section, *map(str, place)])
            raise UserError(f"bad value for {name}: {'; or '.join(dict.fromkeys(causes))}.") from error

    def affecting(self, *effects: Effect) -> dict[str, Any]:
        """The values of the options that have one of these effects."""
        fields = type(self).model_fields
        extras = {name: typing.cast(dict[str, Any], f.json_schema_extra or {}) for name, f in fields.items()}
        return {name: getattr(self, name) for name in fields if extras[name].get("affects", "training") in effects}


def _from_text(value: Any, annotation: Any, name: str) -> Any:
    if not isinstance(value, str):
        return value
    alternatives = (annotation, *typing.get_args(annotation))
    if type(None) in alternatives and value.lower() in ("none", "null"):
        return None
    origins = {typing.get_origin(alternative) for alternative in alternatives}
    if dict in origins or (tuple in origins and value.startswith("[")):
        return parse_yaml(value, name)[0]
    if tuple not in origins:
        return value
    if re.fullmatch(r"[\w./:-]+(, ?[\w./:-]+)+", value):
        return [word.strip() for word in value.split(",")]
    return [value] if value else []


def flatten(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as dotted keys: `{model: {lr: 1}}` is `{model.lr: 1}`."""
    flat = {}
    for key, value in options.items():
        name = prefix + key
        is_section = name.count(".") < (2 if name.startswith("metric.") else 1)
        if is_section and isinstance(value, Mapping):
            flat.update(flatten(value, name + "."))
        else:
            flat[name.replace("-", "_")] = value
    return flat


def section(options: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The options under `name.`, without that prefix."""
    prefix = name.replace("-", "_") + "."
    return {key.removeprefix(prefix): value for key, value in options.items() if key.startswith(prefix)}


def shareable(value: Any) -> Any:
    """A value with each absolute path cut to its last part, since runs get published."""
    if isinstance(value, Mapping):
        return {shareable(key): shareable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [shareable(item) for item in value]
    if isinstance(value, str | PurePath):
        path = PurePath(value)
        return path.name if path.is_absolute() and len(path.parts) > 2 else str(value)
    return value
