"""A run's choices from a `--config` file and from flags, which win."""

from pathlib import Path
from typing import Any

from pydantic import ConfigDict, ValidationError, model_validator

from bench_harness._api.options import flatten
from bench_harness._engine.plan import SECTIONS, Request
from bench_harness._util.errors import UserError
from bench_harness._util.yaml import read_yaml


class Config(Request):
    """A request whose options may also stand at the top level, as `model.lr: 1e-4` or `model: {lr: 1e-4}`."""

    model_config = ConfigDict(title="config")
    task: str = ""

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        loose = {k: v for k, v in content.items() if "." in k or (k in SECTIONS and isinstance(v, dict))}
        rest = {key: value for key, value in content.items() if key not in loose}
        if not isinstance(rest.get("options", {}), dict):
            return rest
        return {**rest, "options": {**flatten(loose), **flatten(rest.get("options", {}))}}


def make_request(config: str | Path | None = None, /, **choices: Any) -> Request:
    stored = read_yaml(Path(config), Config).model_dump(exclude_unset=True) if config else {}
    given: dict[str, Any] = {
        key: str(value) if isinstance(value, Path) else value for key, value in choices.items() if value is not None
    }
    options = {**stored.get("options", {}), **flatten(given.get("options", {}))}
    try:
        return Request.model_validate({**stored, **given, "options": options})
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"bad value for {fault['loc'][0]}: {fault['msg']}.") from error
