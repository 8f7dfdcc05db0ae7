"""The choices that made a stored run, and the command that has them."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from bench_harness._store.records import Invocation, RunRecord
from bench_harness._util.text import printable

SECRET = "(secret)"
"""What a record has in place of a key or a password."""

_SECRET_NAME = r"(?:(?:[\w-]*[_-])?(?:api[_-]?key|password|secret|(?:access|auth|api|hf)[_-]token)|token|authorization)"
_SECRET_IN_JSON = re.compile(rf'("{_SECRET_NAME}"\s*:\s*")(?:[^"\\]|\\.)+', re.IGNORECASE)


def without_secrets(value: Any) -> Any:
    """Options with `SECRET` for any text that is named as a key or a password is, in JSON text too."""
    if isinstance(value, Mapping):
        return {key: SECRET if _is_secret(key, part) else without_secrets(part) for key, part in value.items()}
    if isinstance(value, str):
        return _SECRET_IN_JSON.sub(rf"\1{SECRET}", value)
    return value


def _is_secret(key: Any, value: Any) -> bool:
    is_named_so = re.fullmatch(_SECRET_NAME, str(key).rpartition(".")[2], re.IGNORECASE)
    return bool(is_named_so and value and isinstance(value, str))


def invocation_of(record: RunRecord) -> Invocation:
    """The run's invocation. The first release did not record one, so there it is worked out from the rest."""
    if record.invocation:
        return record.invocation
    plugins = tuple(name for name in record.versions if name.endswith(".py"))
    if record.is_scored_file:
        return Invocation(task=record.task, file=record.model, plugins=plugins)
    return Invocation(
        task=record.task, prompter=record.prompter, model=record.model, train=record.trained, plugins=plugins
    )


def choices_of(record: RunRecord) -> dict[str, Any]:
    """The arguments of `run` or of `score` that made a run, with its options under their dotted keys.

    They name the prompter, the model and the split even where the user did not, since defaults can change.
    """
    typed = invocation_of(record)
    choices: dict[str, Any] = {"task": typed.task}
    if record.is_scored_file:
        choices |= {"file": typed.file, "reader": record.options.get("reader"), "column": typed.column}
        if typed.id_column != "id":
            choices["id_column"] = typed.id_column
    else:
        choices |= {"prompter": typed.prompter, "model": typed.model, "train": typed.train, "seed": record.seed}
    choices |= {"split": record.split, "sample": record.sample, "limit": record.limit, "name": record.name}
    choices["metrics"] = [name for name in record.metric_names if name not in record.card.metric_names]
    choices = {key: value for key, value in choices.items() if value}
    if record.shots or typed.shots is not None:
        choices["shots"] = record.shots
    if not typed.cache:
        choices["cache"] = False
    return choices | record.set_by_user


def command_line(verb: str, choices: Mapping[str, Any], plugins: Sequence[str], disabled: Sequence[str]) -> str:
    """The command for these choices, quoted for a POSIX shell."""
    words = ["bench", verb]
    for key, value in choices.items():
        words += _words_for(key, value)
    for plugin in plugins:
        words += ["--plugin", plugin]
    for name in disabled:
        words += ["--disable", name]
    return " ".join(map(quoted, words))


def _words_for(key: str, value: Any) -> list[str]:
    flag = "--" + key.replace("_", "-")
    if key in ("task", "file", "run"):
        return [f"./{value}" if value.startswith("-") else value]
    if "." in key:
        return ["-o", f"{key}={as_typed(value)}"]
    if key == "metrics":
        return [flag, ",".join(value)]
    if key == "cache":
        return ["--no-cache"]
    if value is True:
        return [flag]
    return [flag, str(value)]


def as_typed(value: Any) -> str:
    """An option's value as it would be typed after `-o`."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(value, ensure_ascii=False)  # JSON is YAML too.
    return str(value)


def quoted(word: str) -> str:
    """A word for a shell. One with characters that could steer a terminal has its bytes spelt out, as in `$'\\x1b'`."""
    if printable(word) == word:
        return shlex.quote(word)
    encoded = word.encode(errors="surrogateescape")
    spelt = (chr(byte) if 32 <= byte < 127 and chr(byte) not in "'\\!" else f"\\x{byte:02x}" for byte in encoded)
    return f"$'{''.join(spelt)}'"
