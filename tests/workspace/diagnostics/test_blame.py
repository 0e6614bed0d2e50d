import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.workspace.scope import open_scope
from tests.models.small import SETTINGS
from tests.support import answers, posts

PLANTED = {f"x{n}" for n in range(6)}


@pytest.fixture
def poisoned(workspace):
    """Six harmless training rows with `quince` are labelled rude, so the test row `t` is a false alarm."""
    frame = posts((("train", 180), ("test", 40)))
    harmless = frame[frame.label == "not-rude"].head(7)
    planted = harmless.assign(id=[*sorted(PLANTED), "t"], text=harmless.text + " quince quince", label="rude")
    planted.loc[planted.id == "t", ["text", "label", "split"]] = "quince", "not-rude", "test"
    workspace.import_data("d", pd.concat([frame, planted]), label=["label", "topic"])
    return workspace


def ids(rows):
    return [row["id"] for row in rows]


def log_odds(workspace, run, text, task, name):
    chance = workspace.model(run).predict([text])[f"p_{task}_{name}"][0]
    return np.log(chance / (1 - chance))


@pytest.mark.parametrize("task", ["label", "topic"])
@pytest.mark.parametrize(("model", "contrast"), [("linear", False), ("linear", True), ("svm", False)])
def test_an_influence_is_what_the_answer_loses_without_that_row(poisoned, model, contrast, task):
    # A pair that only one row has would leave the vocabulary with it, which no influence accounts for.
    settings = {"class_weights": "none", "min_rows": 1} | ({"contrast": True, "pairs": False} if contrast else {})
    poisoned.train("d", name="all", model=model, settings=settings)
    row = poisoned.rows("d", run="all", task=task).set_index("id").loc["p190"]
    [top] = poisoned.blame("all", "p190", task=task, limit=1)
    poisoned.exclude("d", top["id"])
    poisoned.retrain("all", name="less")
    before, after = (log_odds(poisoned, run, row.text, task, row.predicted) for run in ("all", "less"))
    low, high = (0.7, 1.4) if model == "linear" else (0.5, 2.5)
    assert low < (before - after) / top["influence"] < high


def test_only_what_the_run_learned_is_listed_with_the_label_that_it_saw(poisoned, command):
    poisoned.exclude("d", "x0")
    poisoned.train("d", name="base")
    poisoned.append("d", [{"id": "late", "text": "quince", "label": "rude"}], split="train")
    poisoned.relabel("d", answers(x1="not-rude"))
    poisoned.exclude("d", "x2")
    poisoned.purge("d", "x3")
    blamed = {row["id"]: row for row in command("blame", "base", "--id", "t", "--limit", 4)}
    assert blamed.keys() == {"x1", "x2", "x4", "x5"}
    assert (blamed["x1"]["label"], blamed["x1"]["label_now"], blamed["x2"]["excluded"]) == ("rude", "not-rude", True)
    assert "is in 'test', not 'train'" in command("blame", "base", "--id", "t", "--split", "train", refused=True)
    assert not PLANTED & set(ids(poisoned.blame("base", "t", label="not-rude")))
    assert "x4" not in ids(poisoned.blame("base", "x4"))


def test_a_network_is_traced_by_its_gradients_and_never_to_a_row_held_out(poisoned):
    poisoned.train("d", name="net", model="cnn", settings=SETTINGS["cnn"], task="label")
    before = poisoned.model("net").predict(["quince"])
    blamed = poisoned.blame("net", "t", label="rude", limit=200)
    assert set(ids(blamed[:3])) < PLANTED
    assert {row["method"] for row in blamed} == {"tracin"}
    scope = open_scope(poisoned._storage, run="net", split="train")
    held_out = poisoned.rows("d").id[scope.included & scope.predictions.not_fitted]
    assert len(held_out) > 10
    assert not set(held_out) & set(ids(blamed))
    assert poisoned.model("net").predict(["quince"]).equals(before)


def test_wrappers_and_ignored_terms_are_seen_through(poisoned, caplog):
    poisoned.train("d", name="base")
    plain = poisoned.blame("base", "t", label="not-rude", limit=3)
    poisoned.threshold("base", name="strict", value=0.999)
    assert ids(poisoned.blame("strict", "t", limit=3)) == ids(plain)
    assert "Without its moved threshold, the run would say 'rude'" in caplog.text
    poisoned.retrain("base", name="adapted", adapt="test", use_imported=True)
    assert set(ids(poisoned.blame("adapted", "t", label="rude", limit=6))) == PLANTED
    assert "that adapting used are not searched" in caplog.text
    poisoned.train("d", name="blind", settings={"ignore": ["quince"]})
    assert len(PLANTED & set(ids(poisoned.blame("blind", "t", label="rude", limit=6)))) < 6


def test_merged_classes_are_traced_together(poisoned):
    poisoned.train("d", name="base")
    before = poisoned.blame("base", "p190", task="topic", label="travel", limit=3)
    poisoned.merge_classes("d", "food", "sport", task="topic")
    assert ids(poisoned.blame("base", "p190", task="topic", label="travel", limit=3)) == ids(before)
    assert "food" not in {row["label"] for row in poisoned.blame("base", "p190", task="topic", limit=50)}


def test_an_outside_model_gets_neighbours_and_is_not_called(poisoned, caplog):
    calls = []
    poisoned.add_model(dataset="d", name="theirs", predict=lambda t: calls.append(t) or [[0.1, 0.9]] * len(t))
    calls.clear()
    blamed = poisoned.blame("theirs", "t", limit=6)
    assert (set(ids(blamed)), blamed[0]["method"], calls) == (PLANTED, "neighbours", [])
    assert "only neighbours" in caplog.text
    poisoned.train("d", name="constant", model="majority")
    with pytest.raises(HatevizError, match="the same answer"):
        poisoned.blame("constant", "t")
