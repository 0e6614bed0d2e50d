"""Today's public surface, as one promise a line. A release keeps its lines, and later code must still make them all."""

import inspect
import types
import typing

import typer

import hateviz
from hateviz.cli import app


def _alternatives(kind):
    return typing.get_args(kind) if typing.get_origin(kind) in (typing.Union, types.UnionType) else (kind,)


def _name(kind):
    if typing.get_origin(kind) is typing.Literal:
        return type(typing.get_args(kind)[0]).__name__
    return "dict" if typing.is_typeddict(kind) else getattr(kind, "__name__", str(kind))


def _of_result(kind, path, within=()):
    """`[]` is each entry of a list, and `*` each key that the user named."""
    yield f"{path} is {' or '.join(sorted(set(map(_name, _alternatives(kind)))))}"
    for each in _alternatives(kind):
        if typing.is_typeddict(each) and each not in within:
            for key, inner in typing.get_type_hints(each).items():
                yield from _of_result(inner, f"{path}.{key}", (*within, each))
                if key in each.__required_keys__:
                    yield f"{path}.{key} is always there"
        elif typing.get_origin(each) in (list, dict):
            step = "[]" if typing.get_origin(each) is list else ".*"
            yield from _of_result(typing.get_args(each)[-1], path + step, within)


def _of_call(name, function):
    signature = inspect.signature(function)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    yield f"{name} needs ({', '.join(p.name for p in parameters if p.default is p.empty)})"
    for place, parameter in enumerate(parameters):
        if parameter.default is not parameter.empty:
            yield f"{name} takes {parameter.name}={parameter.default!r}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {parameter.name} in place {place}"
    if not isinstance(signature.return_annotation, str) and not inspect.isclass(function):
        yield from _of_result(signature.return_annotation, f"{name}()")


def _of_command(name, command):
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    yield f"{name} needs {sum(argument.required for argument in arguments)} arguments"
    yield from (f"{name} takes an argument in place {place}" for place in range(len(arguments)))
    for option in (parameter for parameter in command.params if parameter not in arguments):
        for flag in [*option.opts, *option.secondary_opts]:
            yield f"{name} takes {flag}" + ("" if option.is_flag else " VALUE")
    for word, inner in getattr(command, "commands", {}).items():
        yield from _of_command(f"{name} {word}", inner)


def promises():
    lines = {f"hateviz has {name}" for name in hateviz.__all__}
    lines |= {*_of_call("load_model", hateviz.load_model), *_of_call("Workspace", hateviz.Workspace)}
    for owner in (hateviz.Workspace, hateviz.Classifier, hateviz.Explanation):
        for name, member in inspect.getmembers(owner):
            if not name.startswith("_"):
                subject = f"{owner.__name__}.{name}"
                lines |= set(_of_call(subject, member)) if callable(member) else {f"{subject} is there"}
    return lines | set(_of_command("hateviz", typer.main.get_command(app)))
