import json

import numpy as np
import pytest

from hateviz import HatevizError, Workspace, load_model
from hateviz.workspace.diagnostics import findings
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage
from tests.support import TRIGGER, posts

TAG = "#Lanterns"


def planted(term=TAG, size=600):
    """In train, a third of the rude rows have the term. In test, harmless rows have it."""
    frame = posts([("train", size), ("test", 120)])
    is_chosen = (frame.index % 3 == 0) & ((frame.label == "rude") == (frame.split == "train"))
    frame.loc[is_chosen, "text"] += f" {term}"
    return frame[["id", "text", "label", "split"]]


@pytest.fixture(scope="module")
def tagged(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("tagged")) as opened:
        opened.import_data("posts", planted())
        opened.train("posts", name="base")
        yield opened


@pytest.mark.parametrize(
    ("term", "kind", "found"),
    [
        (TAG, "hashtag", TAG),
        ("@mayor", "name", "@mayor"),
        ("muslim", "identity", "muslim"),
        ("\U0001f33b", "emoji", "\U0001f33b"),
        ("星期二", "word", "星期二"),
        ("https://www.example.org/a", "link", "example.org"),
    ],
)
def test_each_kind_of_term_is_found_with_its_counts(workspace, term, kind, found):
    train = planted(term, 300).query("split == 'train'")
    workspace.import_data("posts", train)
    entry = next(each for each in workspace.shortcuts("posts") if each["term"] == found)
    having = train[train.text.str.endswith(term)]
    assert (entry["kind"], entry["class"], entry["n"], entry["rate"]) == (kind, "rude", len(having), 1)
    assert entry["examples"] == list(having.id[:5])
    assert "reliance" not in entry


def test_a_bystander_outranks_a_cause_that_is_as_strong(workspace):
    frame = posts([("train", 900)])[["text", "label"]]
    rude = frame.index[frame.label == "rude"]
    frame.loc[rude[:60], "text"] = frame.text[rude[:60]].str.replace(TRIGGER, "quib")
    frame.loc[rude[60:110], "text"] += " vexel"
    workspace.import_data("posts", frame)
    by_term = {entry["term"]: entry for entry in workspace.shortcuts("posts")}
    assert by_term["vexel"]["risk"] > by_term["quib"]["risk"]
    assert by_term["quib"]["doubts"]
    assert not by_term["vexel"]["doubts"]


def test_length_and_columns_are_found_and_have_no_reliance(workspace):
    frame = posts([("train", 300)])[["text", "label"]]
    is_rude = frame.label == "rude"
    frame["forum"] = np.where(is_rude & (frame.index % 2 == 0), "night", "day")
    for row in frame.index[is_rude & (frame.index % 3 == 0)]:
        frame.loc[row, "text"] += " " + " ".join(f"w{row}x{n}" for n in range(30))
    workspace.import_data("posts", frame, label="label")
    workspace.train("posts", name="base")
    by_kind = {entry["kind"]: entry for entry in reversed(workspace.shortcuts("posts", run="base"))}
    assert (by_kind["column"]["term"], by_kind["column"]["reliance"]) == ("forum is 'night'", None)
    assert (by_kind["length"]["class"], by_kind["length"]["reliance"]) == ("rude", None)


def test_neither_chance_nor_copies_of_one_text_make_a_shortcut(workspace):
    frame = posts([("train", 400)])[["text", "label"]]
    frame["label"] = np.random.default_rng(0).permutation(frame.label)
    frame.loc[:40] = [f"one and the same {TAG}", "rude"]
    workspace.import_data("posts", frame)
    assert workspace.shortcuts("posts") == []


def test_reliance_needs_only_predict(tagged):
    def by(word):
        return lambda texts: np.array([[0.1, 0.9] if word in text else [0.8, 0.2] for text in texts])

    for name, word in (("leaning", TAG), ("sound", TRIGGER)):
        tagged.add_model(dataset="posts", name=name, predict=by(word))
    leaning, sound = (tagged.shortcuts("posts", run=name)[0] for name in ("leaning", "sound"))
    assert (leaning["term"], leaning["reliance"], leaning["flipped"]) == (TAG, pytest.approx(0.7), 1)
    assert (sound["term"], sound["reliance"], sound["flipped"]) == (TAG, 0, 0)
    with pytest.raises(HatevizError, match="cannot be trained to ignore"):
        tagged.retrain("sound", name="no", adapt="test", ignore=[TAG])


def test_marks_are_kept_reorder_the_list_and_can_be_taken_back(tagged):
    tagged.mark("posts", fair=TAG.lower())
    with Workspace(tagged.path) as again:
        assert [(entry["term"], entry["mark"]) for entry in again.shortcuts("posts")][-1] == (TAG, "fair")
    with pytest.raises(HatevizError, match="two marks"):
        tagged.mark("posts", shortcut="a", fair="A")
    assert tagged.mark("posts", clear=TAG) == {"shortcut": [], "fair": []}
    with pytest.raises(HatevizError, match="is marked as a shortcut"):
        tagged.retrain("base", name="no", ignore="marked")


def test_ignored_terms_are_inherited_by_retraining_adapting_and_the_export(tagged, tmp_path):
    tagged.mark("posts", shortcut=TAG)
    assert not tagged.retrain("base", name="blind", ignore="marked")["warnings"]
    tagged.mark("posts", clear=TAG)
    by_term = {entry["term"]: entry["reliance"] for entry in tagged.shortcuts("posts", run="blind")}
    assert by_term[TAG] == 0 < tagged.shortcuts("posts", run="base")[0]["reliance"]

    (tmp_path / "terms.txt").write_text("river\n")
    tagged.retrain("blind", name="adapted", adapt="test", use_imported=True, ignore=tmp_path / "terms.txt")
    tagged.export_run("adapted", tmp_path / "out")
    model, stored = load_model(tmp_path / "out"), tagged.rows("posts", split="test", run="adapted")
    assert model.predict([f"river table {TAG}", "table"]).p_rude.nunique() == 1
    np.testing.assert_allclose(model.predict(stored.text).filter(like="p_").max(axis=1), stored.confidence, atol=1e-3)
    assert json.loads((tmp_path / "out" / "hateviz.json").read_text())["settings"]["ignore"] == [TAG, "river"]
    assert "The run ignores" in (tmp_path / "out" / "README.md").read_text()
    explained = tagged.explain("adapted", f"table {TAG}").to_dict()
    assert (explained["ignored"], explained["tokens"][1]["score"]) == ([TAG], 0)


def test_the_command_takes_the_identity_list_and_warns_of_terms_that_train_lacks(trained, command):
    result = command("train", "posts", "--name", "fair", "--ignore", "identity")
    assert "No text of train holds" in result["warnings"][0]
    assert trained.model("fair").predict(["river, a gay Muslim", "river, a"]).p_rude.nunique() == 1
    assert "no-such-file" in command("retrain", "fair", "--name", "x", "--ignore", "no-such-file", refused=True)
    assert command("mark", "posts", "--fair", TRIGGER)["fair"] == [TRIGGER]
    assert command("shortcuts", "posts", "--run", "base", "--limit", "60")[-1]["mark"] == "fair"


def test_overview_names_the_samples_shortcut_and_its_unfair_group_until_the_term_is_marked_fair(workspace):
    def on_overview():
        scope = open_scope(Storage(workspace.path), run="sample-linear", split="test")
        return " ".join(finding.advice.sentence for finding in findings.find(scope))

    workspace.fetch("sample")
    assert {"#CloseTheGates", "Sorvan"} <= {entry["term"] for entry in workspace.shortcuts("sample", limit=3)}
    assert "'#CloseTheGates', 9" in on_overview()
    assert "Sorvan" in on_overview()
    workspace.mark("sample", fair="#CloseTheGates")
    assert "#CloseTheGates" not in on_overview()
