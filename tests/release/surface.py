"""Everything that a program can be written against: names, arguments, commands, flags, components and options."""

import dataclasses
import inspect

import click
from pydantic import BaseModel

import bench_harness as bench
from bench_harness import testing
from bench_harness.cli import bench as command_line

KINDS = ("task", "prompter", "model", "metric", "slicer")


def signature_facts(name, function):
    """Each argument with its kind, its place if it has one, and its default."""
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        fact = f"{name}({parameter.name})"
        yield f"{fact} is {parameter.kind.description}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{fact} has place {place}"
        if isinstance(parameter.default, str | int | float | tuple | None):
            yield f"{fact} defaults to {parameter.default!r}"
        if parameter.default is parameter.empty and "variadic" not in parameter.kind.description:
            yield f"required: {fact}"


def class_facts(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("bench_harness")]
    members = {member for base in ours for member in (*vars(base), *inspect.get_annotations(base))}
    for member in members - {"model_config", "model_post_init"}:
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(value := getattr(cls, member, None)) or inspect.ismethod(value):
                yield from signature_facts(f"{name}.{member}", value)
    for member in getattr(cls, "__abstractmethods__", ()):
        yield f"required: {name}.{member}"
    if issubclass(cls, BaseModel):
        yield from (f"required: {name}({key})" for key, field in cls.model_fields.items() if field.is_required())
    elif dataclasses.is_dataclass(cls) or "__init__" in vars(cls):
        yield from signature_facts(name, cls)


def library_facts():
    for module in (bench, testing):
        for short in module.__all__:
            name, value = f"{module.__name__}.{short}", getattr(module, short)
            yield name
            if inspect.isfunction(value):
                yield from signature_facts(name, value)
            elif inspect.isclass(value):
                yield from class_facts(name, value)


def command_facts(name, command):
    yield name
    for parameter in command.params:
        for flag in parameter.opts:
            yield f"{name} {flag}"
            yield from (f"{name} {flag} {choice}" for choice in getattr(parameter.type, "choices", ()))
        if parameter.required:
            yield f"required: {name}({parameter.opts[0]})"
    if isinstance(command, click.Group):
        for word, subcommand in command.commands.items():
            yield from command_facts(f"{name} {word}", subcommand)


def component_facts():
    registry = bench.Registry()
    for kind in KINDS:
        for entry in registry.entries(kind):
            name = f"{kind} {entry.component.name}"
            yield name
            for option, field in entry.component.options.model_fields.items():
                yield f"{name} has the option {option}"
                yield f"{name} has the option {option}, which defaults to {field.default!r}"


def core_option_facts():
    """A run with shots records every option of the core's own sections."""
    record = bench.run("openpi", sample=True, model="majority", shots=1).record
    for key, value in record.options.items():
        if key.startswith(("decision.", "shots.", "fit.")):
            yield f"the core has the option {key}, which defaults to {value!r}"


def facts():
    return {*library_facts(), *command_facts("bench", command_line), *component_facts(), *core_option_facts()}
