"""Jinja's sandbox, with limits on the work that a template does and on the size of what it makes.

Jinja's own keeps a template from Python's internals, but lets it loop or grow without end. Here each loop's turn,
call and new value is a step, and whatever can multiply a text is sized up before it runs.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError, nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer
from typing_extensions import override

MAX_CHARACTERS = 2_000_000
"""For the prompt, and for any value on the way to it."""
MAX_STEPS = 100_000
MAX_DIGITS = 4_000
CHARACTERS_PER_STEP = 200
"""Handling this much text counts as a step."""

_PADDING = frozenset({"center", "ljust", "rjust", "zfill", "batch", "slice", "round", "to_bytes"})
"""Filters and methods that can add as much as their arguments say, once."""
_REPEATING = frozenset({"expandtabs", "tojson", "urlize", "translate"})
"""Those that can add as much for each character."""
_FORMATTING = frozenset({"format", "format_map", "%"})


class Sandbox(ImmutableSandboxedEnvironment):
    """An environment for one template, which is rendered by `render`."""

    intercepted_binops = frozenset({"*", "**", "+", "%"})

    def __init__(self) -> None:
        super().__init__(undefined=StrictUndefined, optimized=False)
        self.globals.clear()
        self._steps = 0.0
        self.filters = {name: self._limited(name, function) for name, function in self.filters.items()}
        self.filters |= {"_made": self._made, "_turns": self._turns}

    def metered(self, source: str) -> Template:
        """The template, with its loops and values passing through this sandbox's counts."""
        return self.from_string(_Metering().visit(self.parse(source)).set_environment(self))

    def render(self, template: Template, values: Mapping[str, Any]) -> str:
        """The template's text, within a fresh allowance of steps."""
        self._steps = 0.0
        text = template.render(values)
        _check_size(len(text))
        return text

    @override
    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and isinstance(left, int) and isinstance(right, int):
            _check_digits(_size(left) * right)
        elif operator == "*" and isinstance(left, int) != isinstance(right, int):
            _check_size(_repeated_size(left, right))
        elif operator == "%" and isinstance(left, str):
            _check_size(_growth(operator, left, [right]))
        return self._made(super().call_binop(context, operator, left, right))

    @override
    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        if isinstance(owner, str | bytes | int):
            given = [value for name, value in kwargs.items() if name not in ("_loop_vars", "_block_vars")]
            self._size_up(function.__name__, owner, [*args, *given])
        return self._made(super().call(context, function, *args, **kwargs))

    def _limited(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        skipped = 1 if hasattr(function, "jinja_pass_arg") else 0  # Jinja passes some filters its context first.

        @wraps(function)
        def limited(*args: Any, **kwargs: Any) -> Any:
            self._size_up(name, args[skipped], [*args[skipped + 1 :], *kwargs.values()])
            result = function(*args, **kwargs)
            return self._made(list(self._turns(result)) if isinstance(result, Iterator) else result)

        return limited

    def _size_up(self, name: str, value: Any, arguments: Sequence[Any]) -> None:
        self._step(_size(value) / CHARACTERS_PER_STEP)
        _check_size(_growth(name, value, arguments))

    def _made(self, value: Any) -> Any:
        size = _size(value)
        if isinstance(value, int):
            _check_digits(size)
        _check_size(size)
        self._step(1 + size / CHARACTERS_PER_STEP)
        return value

    def _turns(self, values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            self._step(1)
            yield value

    def _step(self, steps: float) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TemplateError(f"it is limited to {MAX_STEPS:,} steps. Look for loops within loops.")


class _Metering(NodeTransformer):
    """Sends each loop through the filter `_turns`, and each value that is put together or written through `_made`."""

    @override
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, "_turns")
        elif isinstance(node, nodes.Output):
            node.nodes = [_filtered(child, "_made") for child in node.nodes]
        elif isinstance(node, nodes.Concat | nodes.List | nodes.Dict | nodes.Tuple):
            is_assigned_to = getattr(node, "ctx", "load") != "load"
            return node if is_assigned_to else _filtered(node, "_made")
        return node


def _filtered(node: nodes.Node, name: str) -> nodes.Expr:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise TemplateError(f"a text is limited to {MAX_CHARACTERS:,} characters.")


def _check_digits(digits: int) -> None:
    if digits > MAX_DIGITS:
        raise TemplateError(f"a number is limited to {MAX_DIGITS:,} digits.")


def _size(value: Any) -> int:
    """About how many characters a value takes. Counting stops past the limit."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, int):
        return 1 + value.bit_length() * 3 // 10
    if not isinstance(value, list | tuple | dict):
        return 1
    size = 2
    for part in value.items() if isinstance(value, dict) else value:
        size += 2 + _size(part)
        if size > MAX_CHARACTERS:
            break
    return size


def _repeated_size(left: Any, right: Any) -> int:
    repeated, times = (right, left) if isinstance(left, int) else (left, right)
    return 0 if isinstance(repeated, float) else _size(repeated) * int(times)


def _weight(argument: Any) -> int:
    """How many characters an argument can add: a text's length, or a width."""
    if isinstance(argument, int):
        return abs(argument)
    if isinstance(argument, list | tuple):
        return sum(map(_weight, argument))
    return _size(argument)


def _growth(name: str, value: Any, arguments: Sequence[Any]) -> int:
    """A bound on the characters that a filter or a method adds to a value, or 0 if it cannot multiply them."""
    if name == "replace" and len(arguments) >= 2:
        old, new = map(str, arguments[:2])
        return max(str(value).count(old) * len(new), str(value).count(new) * len(old))  # They may come by name.
    if name == "join" and arguments:
        return max(_count(value) * _size(arguments[0]), _count(arguments[0]) * _size(value))
    if name in _FORMATTING:
        return _formatted_size(str(value), arguments)
    if name == "indent":
        return (str(value).count("\n") + 1) * _weight(arguments)
    if name == "wordwrap":
        return _size(value) * max((len(argument) for argument in arguments if isinstance(argument, str)), default=0)
    if name in _REPEATING:
        return _size(value) * _weight(arguments)
    return _weight(arguments) if name in _PADDING else 0


def _count(value: Any) -> int:
    return len(value) if isinstance(value, str | bytes | list | tuple | dict) else 1


def _formatted_size(pattern: str, arguments: Sequence[Any]) -> int:
    """Each place can hold all the arguments, at the width that it states."""
    places = re.findall(r"%(?:\([^)]*\))?[-+ #.*\d]*|\{[^}]*", pattern)
    widths = sum(int(digits[:12]) for place in places for digits in re.findall(r"[1-9]\d*", place))
    if any(re.match(r"%.*\*|\{[^{]*:.*\{", place) for place in places):
        raise TemplateError("a format is limited to the widths that it states itself.")
    return widths + len(places) * _size(list(arguments))
