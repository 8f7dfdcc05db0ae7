"""Users' templates, in a sandbox. Their data is only ever a value in one, so it stays text."""

from collections.abc import Collection, Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateError, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from bench_harness import UserError, unknown

MAX_CHARACTERS = 2_000_000


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        numbers = [abs(x) for x in (left, right) if isinstance(x, int | float)]
        if (operator == "**" or len(numbers) < 2) and max(numbers, default=0) > 1000:
            raise TemplateError(f"{operator} is limited to 1,000")
        return super().call_binop(context, operator, left, right)


class SafeTemplate:
    def __init__(self, source: str, fields: Collection[str]) -> None:
        sandbox = _Sandbox(undefined=StrictUndefined)
        sandbox.globals.clear()
        try:
            self.fields = meta.find_undeclared_variables(sandbox.parse(source))
            self._template = sandbox.from_string(source)
        except TemplateSyntaxError as error:
            raise UserError(f"the prompt, line {error.lineno}: {error.message}") from error
        for field in sorted(self.fields - set(fields)):
            raise unknown("field", field, fields, where="in the prompt")
        if not self.fields:
            raise UserError(f"the prompt uses no field. Put each in double braces: {{{{ {next(iter(fields))} }}}}.")

    def render(self, values: Mapping[str, Any]) -> str:
        pieces, length = [], 0
        try:
            for piece in self._template.generate(values):
                pieces.append(piece)
                if (length := length + len(piece)) > MAX_CHARACTERS:
                    raise TemplateError(f"it is past the limit of {MAX_CHARACTERS:,} characters")
        except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise UserError(f"the prompt's template failed: {error}") from error
        return "".join(pieces)
