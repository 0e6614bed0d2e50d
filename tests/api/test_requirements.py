import json

import pytest

from hateviz import HatevizError, RequirementError
from hateviz.api import requirements
from hateviz.cli import app, run_command

RESULT = {
    "score": 0.8,
    "ci": [0.7, 0.9],
    "none": None,
    "text": "words",
    "empty": [],
    "tasks": {"HS": 0.6},
    "per_class": [{"name": "1", "recall": 0.9, "rate": None}, {"name": "0", "recall": 0.4, "rate": 0.1}],
}


@pytest.mark.parametrize(
    ("text", "failure", "warning"),
    [
        ("score >= .8", "", ""),
        ("score<=0.79", "it is 0.8", ""),
        ("ci>=0.8", "it is 0.7.", ""),
        ("ci[1]>=0.8", "", ""),
        ("tasks.HS>=0.7", "it is 0.6", ""),
        ("per_class.recall>=0.5", "it is 0.4 for '0'", ""),
        ("per_class.1.recall>=0.5", "", ""),
        ("none<=1", "no such figure", ""),
        ("per_class.1.rate<=1", "no such figure", ""),
        ("per_class.rate<=1", "", "not checked for 1 entry without that figure: '1'"),
        ("empty.rate<=1", "", "the list is empty"),
    ],
)
def test_what_holds(text, failure, warning, caplog):
    failures = requirements.failures(requirements.parse(text, None), RESULT)
    assert [failure in message for message in failures] == [True] * bool(failure)
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)


@pytest.mark.parametrize("text", ["score", "score>0.5", "score>=nan", "scor>=1", "text>=1", "tasks>=1", "ci.2>=0", ""])
def test_what_is_refused(text):
    with pytest.raises(HatevizError):
        requirements.failures(requirements.parse(text, None), RESULT)


def test_a_command_prints_as_usual_and_then_exits_with_1(trained, command, capsys):
    arguments = ["evaluate", "base", "--split", "test", "--require", "n>=80"]
    usual = command(*arguments)
    assert run_command(app, ["-w", str(trained.path), *arguments, "--require", "n<=79", "--json"]) == 1
    out, err = capsys.readouterr()
    assert (json.loads(out), err.strip()) == (usual, "n<=79 does not hold: it is 80.")


def test_an_unknown_key_is_refused_before_the_work_even_of_an_empty_list(trained, command):
    assert "Did you mean 'seconds'" in command("train", "posts", "--name", "n", "--require", "second<=9", refused=True)
    assert "no figure 'sure'" in command("errors", "base", "--split", "test", "--require", "sure<=1", refused=True)
    assert len(trained.list()["runs"]) == 1


def test_a_method_raises_with_the_result(trained):
    assert trained.table("base", require="n>=60") == trained.table("base")
    with pytest.raises(RequirementError, match="it is 60 for 'base dev'") as raised:
        trained.table("base", require=["n>=61", "seeds<=1"])
    assert raised.value.result == trained.table("base")
    with pytest.raises(RequirementError, match="no such figure"):
        trained.evaluate("base", "test", require="contradictions<=0")
