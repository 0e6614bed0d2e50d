"""The surface of release 0.1, and the proof that the program uses all of it.

`surface.json` is frozen. In it, a flag names the argument that it sets, a JSON key is a path in which `[]` is each
entry of a list and `*` each key that the user named, and a type that ends in `?` marks a key that is not always there.
"""

import functools
import json
from pathlib import Path

HERE = Path(__file__).parent
FORMAT_1 = HERE.parent.parent / "fixtures" / "format-1"
SURFACE = json.loads((HERE / "surface.json").read_text(encoding="utf-8"))
COMMANDS, SIGNATURES = SURFACE["commands"], SURFACE["signatures"]
_TYPES = {"object": dict, "list": list, "text": str, "integer": int, "number": int | float, "boolean": bool}

used = set()
"""What the running test has used so far, as pairs of a subject and one of its parts."""


def parts_of(subject):
    if subject in SIGNATURES:
        return {(subject, part) for part in ["", *(parameter["name"] for parameter in SIGNATURES[subject])]}
    if subject in COMMANDS:
        command = COMMANDS[subject]
        own = {(subject, part) for part in ["", *command["flags"], *command["keys"]]}
        return own | (parts_of(f"Workspace.{command['method']}") if command["method"] else set())
    if subject == "addresses":
        return {(subject, part) for part in [*SURFACE["pages"], *SURFACE["query"]]}
    assert subject in SURFACE["properties"] + SURFACE["variables"], f"{subject} is not in the record"
    return {(subject, "")}


def everything():
    subjects = [*COMMANDS, *SIGNATURES, *SURFACE["properties"], *SURFACE["variables"], "addresses"]
    return set().union(*map(parts_of, subjects))


def covers(*subjects):
    """Fails the test unless it really used every flag and argument of these subjects, and saw every JSON key.

    Each test is judged alone, so the proof holds in any order and across processes.
    """

    def decorate(test):
        @functools.wraps(test)
        def checked(*arguments, **fixtures):
            used.clear()
            test(*arguments, **fixtures)
            assert not (missed := checked.claims - used), f"Never used or seen: {sorted(missed)}"

        checked.claims = set().union(*map(parts_of, subjects))
        return checked

    return decorate


def named_arguments(subject, arguments, keywords):
    names = [parameter["name"] for parameter in SIGNATURES[subject]]
    return dict(zip(names, arguments, strict=False)) | keywords


class Noted:
    """Stands for a public object, and notes which of its members and arguments are used."""

    def __init__(self, target, prefix):
        self._target, self._prefix = target, prefix

    def __getattr__(self, name):
        subject, member = self._prefix + name, getattr(self._target, name)
        if subject not in SIGNATURES:
            used.add((subject, ""))
            return member

        def call(*arguments, **keywords):
            result = member(*arguments, **keywords)
            used.update((subject, part) for part in ["", *named_arguments(subject, arguments, keywords)])
            return result

        return call


def check_keys(command, value, path="$"):
    """Every recorded key is there with its type. Keys that came later are let be."""
    keys = COMMANDS[command]["keys"]
    if path not in keys:
        return
    kind = keys[path].rstrip("?")
    if value is None:
        assert path in COMMANDS[command]["nullable"], f"{command}: {path} is null"
        used.add((command, path))
        return
    assert isinstance(value, _TYPES[kind]), f"{command}: {path} is {value!r}, and was of type {kind}"
    used.add((command, path))
    if kind == "list":
        for entry in value:
            check_keys(command, entry, f"{path}[]")
    elif kind == "object":
        for key, recorded in keys.items():
            parent, _, name = key.rpartition(".")
            if parent == path and name.isidentifier() and not recorded.endswith("?"):
                assert name in value, f"{command}: {key} is gone"
        for name, entry in value.items():
            check_keys(command, entry, f"{path}.*" if f"{path}.*" in keys else f"{path}.{name}")
