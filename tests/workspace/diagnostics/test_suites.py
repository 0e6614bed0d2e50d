import pandas as pd
import pytest

from hateviz import HatevizError
from tests.support import TRIGGER, posts

# A model that looks for the trigger misses both veiled cases, and flags one of the two quotations.
SUITE = pd.DataFrame(
    [
        ("plain", f"{TRIGGER} table {TRIGGER}", "hateful"),
        ("plain", "garden window morning", "non-hateful"),
        ("veiled", "river coffee ticket", "hateful"),
        ("veiled", "station market letter", "hateful"),
        ("quoted", f"{TRIGGER} bridge {TRIGGER}", "non-hateful"),
        ("quoted", "yellow paper music", "non-hateful"),
    ],
    columns=["functionality", "text", "label"],
)


def rates(entries):
    return {entry["test"]: (entry["accuracy"], entry["false_alarm_rate"], entry["miss_rate"]) for entry in entries}


RIGHT = {"plain": (1, 0, 0), "veiled": (0, None, 1), "quoted": (0.5, 0.5, None)}


def train(workspace, frame, **options):
    workspace.import_data("suite", SUITE, label="label", split="test")
    workspace.import_data("posts", frame, **options)
    workspace.train("posts", name="r")


def test_names_settle_the_mapping_and_it_is_shown(trained, caplog):
    trained.import_data("suite", SUITE, label="label", split="test")
    entries = trained.check("base", "suite")
    assert rates(entries) == RIGHT
    assert all((e["mapping"], e["seen_n"]) == ({"not-rude": "non-hateful", "rude": "hateful"}, 0) for e in entries)
    assert caplog.messages[-1].startswith(
        "The run's classes were counted so: not-rude as non-hateful; rude as hateful."
    )


def test_among_three_numbers_zero_is_not_taken_for_harmless(workspace):
    frame = posts()
    train(
        workspace,
        frame.assign(label=(frame.label != "rude") * 2 + (frame.label == "rude") * (frame.kind == "insult")),
        label="label",
    )
    for partial in (None, {"2": "non-hateful"}):
        with pytest.raises(HatevizError, match="names do not say what the run's 'label=0'"):
            workspace.check("r", "suite", mapping=partial)
    assert rates(workspace.check("r", "suite", mapping={"0": "hateful", "1": "hateful", "2": "non-hateful"})) == RIGHT


def test_a_plain_one_is_assumed_harmful_and_a_nested_one_is_not(workspace, caplog):
    frame = posts()
    flags = {"HS": frame.label == "rude", "TR": frame.kind == "threat", "AG": frame.kind == "insult"}
    train(workspace, frame[["id", "text", "split"]].assign(**{task: 1 * flag for task, flag in flags.items()}))
    assert rates(workspace.check("r", "suite")) == RIGHT
    assert "This assumes that HS=1 means harmful" in caplog.messages[-1]
    workspace.check("r", "suite", mapping={"0": "non-hateful", "1": "hateful"})
    assert "assumes" not in caplog.messages[-1]
    with pytest.raises(HatevizError, match="'TR' applies only under 'HS'"):
        workspace.check("r", "suite", task="TR")
    with pytest.raises(HatevizError, match="the run's 'HS=1'"):
        workspace.check("r", "suite", mapping={"0": "hateful"})


def test_zero_and_one_are_asked_about_unless_the_name_of_their_task_is_a_harm(workspace):
    settled, mute = ["is_toxic", "Hate Speech", "label"], ["TR", "harmless", "not_hate", "hate_target"]
    frame = posts([("train", 12)])
    flags = {name: [place % 2 for place in range(12)] for name in settled + mute}
    workspace.import_data("suite", SUITE.assign(label=1 * (SUITE.label == "hateful")), label="label", split="test")
    workspace.import_data("posts", frame[["text"]].assign(**flags), label=list(flags))
    workspace.train("posts", name="r", model="majority")
    for task in settled:
        assert workspace.check("r", "suite", task=task)[0]["mapping"] == {"0": "0", "1": "1"}
    for task in mute:
        with pytest.raises(HatevizError, match="names do not say"):
            workspace.check("r", "suite", task=task)
    assert workspace.check("r", "suite", task="harmless", mapping={"0": "1", "1": "0"})


def test_a_run_that_learned_the_suite_is_marked_even_after_it_has_travelled(workspace, caplog):
    frame = posts()
    frame.loc[:1, "text"] = list(SUITE.text[2:4])
    train(workspace, frame, label="label")
    workspace.import_data("other", posts([("test", 10)], seed=1), label="label")
    workspace.apply("r", dataset="other", name="travelled")
    for run in ("r", "travelled"):
        assert [entry["seen_n"] for entry in workspace.check(run, "suite")] == [0, 2, 0]
        assert "learned from 2 of the suite's 6 cases" in caplog.messages[-1]


def test_a_mapping_that_makes_the_run_worse_than_guessing_is_doubted(trained, caplog):
    trained.import_data("suite", SUITE[:2], label="label", split="test")
    trained.check("base", "suite", mapping={"rude": "non-hateful", "not-rude": "hateful"})
    assert "may be the wrong way round" in caplog.messages[-1]
