"""Users' templates, in a sandbox. Their data is only ever a value in one, so it stays text."""

from collections.abc import Collection, Mapping
from typing import Any

from jinja2 import TemplateError, TemplateSyntaxError, meta

from bench_harness import UserError, unknown
from bench_plugins.prompters.general.sandbox import Sandbox

_RENDERING_ERRORS = (TemplateError, TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


class SafeTemplate:
    """A Jinja template that can reach nothing but its fields, and cannot run away."""

    fields: set[str]
    """The fields that it uses."""

    def __init__(self, source: str, fields: Collection[str]) -> None:
        self._sandbox = Sandbox()
        try:
            self.fields = meta.find_undeclared_variables(self._sandbox.parse(source))
            self._template = self._sandbox.metered(source)
        except TemplateSyntaxError as error:
            raise UserError(f"the prompt, line {error.lineno}: {error.message}") from error
        except (RecursionError, SyntaxError) as error:
            raise UserError("the prompt's template is nested too deeply.") from error
        if unknown_fields := self.fields - set(fields):
            raise unknown("field", min(unknown_fields), fields, where="in the prompt")
        if not self.fields:
            raise UserError(f"the prompt uses no field. Put each in double braces: {{{{ {next(iter(fields))} }}}}.")

    def render(self, values: Mapping[str, Any]) -> str:
        """The text for these values of the fields."""
        try:
            return self._sandbox.render(self._template, values)
        except _RENDERING_ERRORS as error:
            raise UserError(f"the prompt's template failed: {error}") from error
