"""Today's surface includes the recorded one, and the program leaves none of it out."""

import ast
import inspect
from functools import reduce
from importlib import import_module

import pytest

import hateviz

from .doors import is_refusal, run
from .record import COMMANDS, HERE, SIGNATURES, SURFACE, check_keys, covers, everything


def find(subject):
    return reduce(getattr, subject.split("."), hateviz)


def test_the_public_names_are_there():
    assert set(SURFACE["names"]) <= set(hateviz.__all__) & set(dir(hateviz))
    assert all(callable(getattr(hateviz, name)) for name in SURFACE["names"])
    assert issubclass(hateviz.HatevizError, Exception)


@pytest.mark.parametrize("subject", SIGNATURES)
def test_a_call_takes_what_it_took(subject):
    today = [p for p in inspect.signature(find(subject)).parameters.values() if p.name != "self"]
    by_name = {parameter.name: parameter for parameter in today}
    for index, recorded in enumerate(SIGNATURES[subject]):
        parameter = by_name.pop(recorded["name"])
        assert parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, getattr(parameter, recorded["kind"]))
        if recorded["kind"] == "POSITIONAL_OR_KEYWORD":
            assert today[index] is parameter
        if "default" in recorded:
            assert parameter.default == ast.literal_eval(recorded["default"])
    required = [p for p in by_name.values() if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    assert required == []


@pytest.mark.parametrize("name", [name for name in COMMANDS if name])
def test_a_command_knows_its_flags(name):
    """Help is printed only once every flag has been recognised."""
    flags = COMMANDS[name]["flags"].items()
    words = [word for flag, sets in flags for word in ([flag] if "=" in sets else [flag, "1"])]
    for help_flag in ("--help", "-h"):
        outcome = run(*name.split(), *words, help_flag)
        assert (outcome.status, bool(outcome.out)) == (0, True), outcome.err


def test_help_does_not_hide_an_unknown_flag():
    assert is_refusal(run("list", "--no-such-flag", "--help"))


def test_some_test_answers_for_every_part_of_the_record():
    modules = [import_module(f".{file.stem}", __package__) for file in HERE.glob("test_*.py")]
    tests = [test for module in modules for name, test in vars(module).items() if name.startswith("test_")]
    assert everything() - set().union(*(getattr(test, "claims", ()) for test in tests)) == set()


def test_a_claim_that_is_not_met_fails():
    with pytest.raises(AssertionError, match="--json"):
        covers("recipes")(lambda: run("recipes"))()


@pytest.mark.parametrize("result", [{}, {"changed": "1"}, {"changed": None}, [{"changed": 1}]])
def test_a_lost_or_altered_key_fails(result):
    check_keys("undo", {"changed": 1, "added_later": None})
    with pytest.raises(AssertionError):
        check_keys("undo", result)


def test_the_program_uses_only_public_names_and_its_own_files():
    modules, attributes = set(), set()
    for node in (node for file in HERE.glob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules |= {f"{'.' * node.level}{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "hateviz":
            attributes.add(node.attr)
    assert [name for name in modules if name.startswith(("hateviz.", "tests", ".."))] == []
    assert attributes <= {*SURFACE["names"], "__all__", "__file__", "__version__"}
