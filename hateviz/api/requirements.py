"""`require`, which turns any figure of a result into a gate. Commands and methods share it."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, is_typeddict

from hateviz.api.arguments import several
from hateviz.api.base import warn
from hateviz.errors import HatevizError, RequirementError, counted, listed, quoted, unknown
from hateviz.naming import option

T = TypeVar("T", bound=type)

_FORM = re.compile(r"\s*([^<>=]+?)\s*([<>]=)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*")
_MOST_SHOWN = 3


@dataclass(frozen=True)
class Requirement:
    text: str
    keys: list[str]
    lowest: float
    highest: float
    is_declared: bool
    """Whether the result's type has the first key, which the result itself may still lack."""


def _declared_keys(method: object) -> list[str]:
    """Those of the dict, or list of dicts, that a method returns. It may return one of several kinds."""
    returned = getattr(method, "__annotations__", {}).get("return")
    kinds = map(_entry_type, get_args(returned) if isinstance(returned, UnionType) else [returned])
    return list(dict.fromkeys(key for kind in kinds if is_typeddict(kind) for key in kind.__annotations__))


def _entry_type(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) is list else kind


def parse(require: str | Iterable[str] | None, method: object) -> list[Requirement]:
    """Before the work, so that a slip of the pen is refused while nothing has changed."""
    declared = _declared_keys(method)

    def one(text: str) -> Requirement:
        if not (match := _FORM.fullmatch(str(text))):
            raise HatevizError(
                f"{option('require')} cannot be {quoted(text)}. Write 'KEY>=NUMBER' or 'KEY<=NUMBER', in quotes."
            )
        keys, bound = re.sub(r"\[(\d+)\]", r".\1", match[1]).split("."), float(match[3])
        if declared and keys[0] not in declared:
            raise unknown("figure", keys[0], declared)
        lowest, highest = (bound, math.inf) if match[2] == ">=" else (-math.inf, bound)
        return Requirement("".join(match.groups()), keys, lowest, highest, bool(declared))

    return [one(text) for text in several(() if require is None else require)]


def _name(entry: object) -> str:
    """An entry of a list goes by its leading texts: a class's name, a test's, or a run's with its split."""
    if not isinstance(entry, Mapping):
        return ""
    return " ".join(map(str, [*list(entry.values())[:1], *([entry["split"]] if "split" in entry else [])]))


def _figures(value: Any, keys: list[str], place: str = "") -> Iterator[tuple[str, float | None]]:
    if isinstance(value, list | tuple):
        if keys and (named := [entry for entry in value if _name(entry) == keys[0] and keys[0] not in entry]):
            value, keys = named, keys[1:]
        elif keys and keys[0].isdecimal() and int(keys[0]) < len(value):
            value, keys = [value[int(keys[0])]], keys[1:]
        for entry in value:
            yield from _figures(entry, keys, _name(entry) or place)
    elif value is None:
        yield place, None
    elif isinstance(value, Mapping) and keys:
        if keys[0] not in value:
            raise unknown("figure", keys[0], value)
        yield from _figures(value[keys[0]], keys[1:], place)
    elif isinstance(value, int | float) and not keys:
        yield place, value
    else:
        parts = f" Add a dot and one of {listed(value)}." if isinstance(value, Mapping) else ""
        cause = f"has no part {quoted(keys[0])}" if keys else "is not a number"
        raise HatevizError(f"{option('require')} names something that {cause}.{parts}")


def _failure(requirement: Requirement, result: Any) -> str:
    text, first = requirement.text, requirement.keys[0]
    if requirement.is_declared:
        entries = [{**each, first: each.get(first)} for each in (result if isinstance(result, list) else [result])]
        result = entries if isinstance(result, list) else entries[0]
    figures = list(_figures(result, requirement.keys))
    numbers = [(place, value) for place, value in figures if value is not None]
    if not figures:
        warn(f"{text} had nothing to check: the list is empty.")
    elif not numbers:
        return f"{text} does not hold: there is no such figure here, or too little to tell it from."
    elif blank := [place for place, value in figures if value is None]:
        where = f"{counted(len(blank), 'entry', 'entries')} without that figure: {listed(blank, _MOST_SHOWN)}"
        warn(f"{text} was not checked for {where}.")
    failed = [
        f"{value!r} for {quoted(place)}" if place else repr(value)
        for place, value in numbers
        if not requirement.lowest <= value <= requirement.highest
    ]
    more = f" and {len(failed) - _MOST_SHOWN:,} more" if len(failed) > _MOST_SHOWN else ""
    return f"{text} does not hold: it is {', '.join(failed[:_MOST_SHOWN])}{more}." if failed else ""


def failures(requirements: Iterable[Requirement], result: object) -> list[str]:
    return [failure for requirement in requirements if (failure := _failure(requirement, result))]


def _gated(method: Callable[..., object]) -> Callable[..., object]:
    @wraps(method)
    def call(*arguments: object, require: str | Iterable[str] = (), **options: object) -> object:
        requirements = parse(require, method)
        result = method(*arguments, **options)
        if unmet := failures(requirements, result):
            raise RequirementError("\n".join(unmet), result)
        return result

    own, added = inspect.signature(method), inspect.signature(call, follow_wrapped=False).parameters["require"]
    call.__signature__ = own.replace(parameters=[*own.parameters.values(), added])  # type: ignore[attr-defined]
    return call


def with_require(owner: T) -> T:
    """Give the argument `require` to each public method that returns a result."""
    for name, method in inspect.getmembers(owner, inspect.isfunction):
        if not name.startswith("_") and _declared_keys(method):
            setattr(owner, name, _gated(method))
    return owner
