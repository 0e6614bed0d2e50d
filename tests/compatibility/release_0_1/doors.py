"""The two ways in: the command line and Python."""

import io
import json
import os
import runpy
import sys
from collections.abc import Mapping
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pandas as pd
import pytest

import hateviz

from .record import COMMANDS, Noted, check_keys, named_arguments, used

_COMMAND_OF = {command["method"]: name for name, command in COMMANDS.items()}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Apart(NamedTuple):
    """An argument that the two doors cannot share."""

    python: object
    command: object


def note_command(words):
    """Notes the flags in use. Returns the command's name, or "" for the program's own flags alone."""
    at = 0
    while at < len(words) and words[at] in COMMANDS[""]["flags"]:
        used.add(("", words[at]))
        at += 1 if "=" in COMMANDS[""]["flags"][words[at]] else 2
    name = next((name for name in (" ".join(words[at : at + n]) for n in (2, 1)) if name in COMMANDS), "")
    used.update((name, word) for word in ["", *words[at:]])
    used.update((variable, "") for variable in os.environ)
    return name


def run(*arguments, stdin=""):
    """As `python -m hateviz`, but in this process, which saves seconds of imports."""
    words, out, err, status = list(map(str, arguments)), io.StringIO(), io.StringIO(), 0
    with (
        patch.object(sys, "argv", ["hateviz", *words]),
        patch.object(sys, "stdin", io.StringIO(stdin)),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            runpy.run_module("hateviz", run_name="__main__")
        except SystemExit as stop:
            status = stop.code or 0
    if status == 0:
        note_command(words)
    return Outcome(status, out.getvalue(), err.getvalue())


def printed(*arguments, stdin=""):
    """The one JSON value that a command prints."""
    outcome = run(*arguments, "--json", stdin=stdin)
    assert outcome.status == 0, outcome.err
    result = json.loads(outcome.out)
    check_keys(note_command([*map(str, arguments)]), result)
    return result


def is_refusal(outcome):
    return outcome.status == 2 and not outcome.out and bool(outcome.err.strip()) and "Traceback" not in outcome.err


def child_environment(**more):
    """A child process must run the hateviz that is under test."""
    paths = [str(Path(hateviz.__file__).parent.parent), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))} | more


def _loosely(value):
    if isinstance(value, dict):
        return {key: _loosely(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_loosely, value))
    return pytest.approx(value, abs=1e-5) if isinstance(value, float) else value


class Both:
    """Does each thing twice, by `Workspace` and by the command, in twin folders, and insists on the same outcome.

    It has `Workspace`'s methods, and the record turns their arguments into flags. A relative path lies in each twin.
    """

    def __init__(self, folder):
        self.here, self.there = folder / "python", folder / "command"
        for twin in (self.here, self.there):
            twin.mkdir(exist_ok=True)
        self.workspace = hateviz.Workspace(self.here / "workspace")
        self._twin = hateviz.Workspace(self.there / "workspace")

    def close(self):
        self.workspace.close()
        self._twin.close()

    def __getattr__(self, method):
        return partial(self._do, method)

    def rows(self, dataset, **keywords):
        ours = self.workspace.rows(dataset, **keywords)
        pd.testing.assert_frame_equal(ours, self._twin.rows(dataset, **keywords), atol=1e-5)
        return ours

    def read(self, path, **options):
        """A table that both wrote. The clock may have ticked between them."""
        ours, theirs = (
            pd.read_csv(twin / path, dtype=str, keep_default_na=False, **options) for twin in (self.here, self.there)
        )
        pd.testing.assert_frame_equal(*(table.drop(columns="time", errors="ignore") for table in (ours, theirs)))
        return ours

    def paths(self, path):
        return [self.here / path, self.there / path]

    def refuses(self, method, /, *arguments, **keywords):
        before = self._state()
        with chdir(self.here), pytest.raises(hateviz.HatevizError):
            getattr(self.workspace, method)(*arguments, **keywords)
        with chdir(self.there):
            outcome = run(*self._words(method, arguments, keywords), "--json")
        return is_refusal(outcome) and self._state() == before

    def _state(self):
        listed = [twin.list() for twin in (self.workspace, self._twin)]
        return listed, [self.rows(dataset["name"]).to_csv() for dataset in listed[0]["datasets"]]

    def _do(self, method, /, *arguments, **keywords):
        with chdir(self.here):
            ours = self._by_python(method, [_side(a, 0) for a in arguments], **keywords)
        with chdir(self.there):
            theirs = printed(*self._words(method, [_side(a, 1) for a in arguments], keywords))
        plain = json.loads(json.dumps(ours, allow_nan=False))
        if method == "shift":  # release 0.1 returns its intervals as tuples, and lists would do as well
            ours = ours | {"fall": plain["fall"]}
        assert plain == ours, f"{method} returns more than plain JSON"
        check_keys(_COMMAND_OF[method], ours)
        if isinstance(ours, dict):
            if "seconds" in ours:
                theirs["seconds"] = ours["seconds"]
            if "warnings" in ours:  # each is worded for its caller: an argument here, a flag there
                assert len(theirs["warnings"]) == len(ours["warnings"]), (theirs["warnings"], ours["warnings"])
                theirs["warnings"] = ours["warnings"]
            if "path" in ours:
                theirs["path"] = theirs["path"].replace(str(self.there), str(self.here))
        assert _loosely(theirs) == ours, f"{method} returns {ours}, but its command prints {theirs}"
        return ours

    def _by_python(self, method, arguments, /, figure=None, **keywords):
        result = getattr(Noted(self.workspace, "Workspace."), method)(*arguments, **keywords)
        if method != "explain":
            return result
        if figure:
            result.save(figure)
        return result.to_dict()

    def _words(self, method, arguments, keywords):
        name = _COMMAND_OF[method]
        given, command = named_arguments(f"Workspace.{method}", arguments, keywords), COMMANDS[name]
        words = ["-w", "workspace", *name.split()]
        for argument in command["positionals"]:
            words += self._values(given.pop(argument))
        for argument, value in (given | ({"yes": True} if "--yes" in command["flags"] else {})).items():
            is_switch = isinstance(value, bool)
            meaning = f"{argument}={value}" if is_switch else argument
            spellings = [flag for flag, sets in command["flags"].items() if sets == meaning]
            flag = min(spellings, key=lambda flag: (name, flag) in used)  # long and short forms take turns
            words += [flag] if is_switch else [word for one in self._values(value) for word in (flag, one)]
        return words

    def _values(self, value):
        if isinstance(value, pd.DataFrame):
            value.to_csv(self.there / "frame.csv", index=False)
            return ["frame.csv"]
        if isinstance(value, Mapping):
            return [f"{key}={entry}" for key, entry in value.items()]
        return list(value) if isinstance(value, list | tuple) else [value]


def _side(argument, index):
    return argument[index] if isinstance(argument, Apart) else argument
