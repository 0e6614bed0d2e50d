"""Adapting what did not come from a recipe: stored scores, connected models, and classes that are not one to one."""

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, Workspace, load_model
from hateviz.workspace.runs.retraining import held_out_predictions
from tests.support import TRIGGER, posts
from tests.tiny_classifiers import classifier

ROWS = posts([("test", 160)])


def misled(texts):
    """It takes talk of food for rudeness, and rounds its scores."""
    return [1.0 if TRIGGER in text else 0.7 if "food" in text else 0.0 if "river" in text else 0.2 for text in texts]


def as_dicts(texts):
    return [{"rude": score} for score in misled(texts)]


@pytest.fixture
def shifted(workspace):
    workspace.import_data("posts", ROWS)
    workspace.set_aside("posts", split="test")
    return workspace


def label_and_adapt(workspace, run, name="adapted"):
    queue = pd.DataFrame(workspace.queue("posts", split="test", strategy="repair", run=run, limit=40))
    workspace.relabel("posts", ROWS[ROWS.id.isin(queue.id)][["id", "label"]])
    return queue, workspace.retrain(run, name=name, adapt="test")


def scores(workspace, run):
    return workspace.rows("posts", run=run).set_index("id").confidence


@pytest.mark.parametrize("form", ["scores", "classes", "thresholded"])
def test_partial_stored_predictions_are_repaired_and_stay_partial(shifted, form):
    said = ROWS[["id"]].assign(said=misled(ROWS.text)).iloc[20:]
    if form == "classes":
        said["said"] = np.where(said.said > 0.5, "rude", "not-rude")
    shifted.import_predictions(
        "posts", said, name="said", column="said", positive=None if form == "classes" else "rude"
    )
    run = shifted.threshold("said", name="moved", value=0.4)["run"] if form == "thresholded" else "said"
    queue, result = label_and_adapt(shifted, run)
    assert queue.id.isin(said.id).all()
    assert result["adapted_with"] == 40
    before, after = (shifted.evaluate(name, "test-held-out") for name in (run, "adapted"))
    assert after["unscored"] == before["unscored"] > 0
    assert after["accuracy"] > before["accuracy"] + 0.05
    shifted.threshold("adapted", name="strict", value=0.9)
    shifted.retrain("strict", name="again")
    np.testing.assert_allclose(scores(shifted, "again"), scores(shifted, "adapted"), atol=1e-3)
    with pytest.raises(HatevizError, match="needs its model"):
        shifted.explain("adapted", "river")
    with pytest.raises(HatevizError, match="no recipe"):
        shifted.retrain(run, name="retrained")


def test_a_function_is_adapted_alike_with_and_without_its_model(shifted):
    shifted.add_model(dataset="posts", name="function", predict=as_dicts, limit=120)
    label_and_adapt(shifted, "function")
    with Workspace(shifted.path) as later:
        later.retrain("function", name="from stored", adapt="test")
        np.testing.assert_allclose(scores(later, "from stored"), scores(later, "adapted"), atol=1e-4)
    rows = shifted.rows("posts", run="adapted").dropna(subset="confidence")
    live = shifted.model("adapted").predict(rows.text)
    assert len(rows) == 120
    np.testing.assert_allclose(live[["p_rude", "p_not-rude"]].max(axis=1), rows.confidence, atol=1e-3)


def test_a_nested_task_is_adapted_only_where_it_was_answered(workspace):
    workspace.import_data("posts", ROWS, label=["label", "kind"])
    said = ROWS[["id", "label", "kind"]].rename(columns={"label": "label_pred", "kind": "kind_pred"})
    said.loc[:29, "kind_pred"] = ""
    workspace.import_predictions("posts", said, name="said")
    workspace.retrain("said", name="adapted", adapt="test", use_imported=True)
    before, after = (workspace.evaluate(run, "test", task="kind") for run in ("said", "adapted"))
    assert after["unscored"] == before["unscored"] > 0
    assert after["accuracy"] > 0.9


def test_several_classes_that_mean_one_are_adapted_together(shifted, tmp_path):
    folder = classifier(tmp_path / "three", labels=["hate", "neither", "offensive"])
    mapping = {"hate": "rude", "neither": "not-rude", "offensive": "rude"}
    shifted.add_checkpoint(folder, dataset="posts", name="three", mapping=mapping)
    shifted.threshold("three", name="moved", value=0.6)
    label_and_adapt(shifted, "moved")
    assert shifted.compare("three", "adapted", "test-held-out")["ci"][0] > 0
    shifted.export_run("adapted", tmp_path / "out")
    rows = shifted.rows("posts", run="adapted")
    live = load_model(tmp_path / "out").predict(rows.text)
    np.testing.assert_allclose(live[["p_rude", "p_not-rude"]].max(axis=1), rows.confidence, atol=1e-3)

    from hateviz.explain.gradients import ForwardPass
    from hateviz.explain.instance import Instance

    forward = ForwardPass(Instance(shifted._scope(None, "adapted").predictor, "label", rows.text[0], 1))
    assert float(forward.log_odds(forward.run(forward.trace.vectors).logits).sigmoid()) == pytest.approx(
        live.p_rude[0], abs=1e-4
    )


def test_a_class_that_the_model_lacks_is_named_and_never_predicted(workspace, tmp_path):
    workspace.import_data("posts", ROWS, label="topic")
    mapping = {"fine": "travel", "toxic": "food"}
    workspace.add_checkpoint(classifier(tmp_path / "two"), dataset="posts", name="two", mapping=mapping)
    result = workspace.retrain("two", name="adapted", adapt="test", use_imported=True)
    assert "no class for 'sport'" in result["warnings"][0]
    rows = workspace.rows("posts", run="adapted")
    assert set(rows.predicted) == {"food", "travel"}
    assert (rows.predicted == rows.topic)[rows.topic != "sport"].mean() > 0.9


@pytest.mark.parametrize("kind", ["server", "llm"])
def test_adapting_a_connected_run_sends_nothing_and_keeps_the_rows_that_it_gained(shifted, model_server, kind):
    llm = {"chat": model_server.url, "chat_model": "small", "policy": "Rude is rude."}
    shifted.add_model(
        dataset="posts", name="theirs", limit=100, **({"url": model_server.url} if kind == "server" else llm)
    )
    label_and_adapt(shifted, "theirs")
    assert len(model_server.texts) == 100
    assert shifted.compare("theirs", "adapted", "test-held-out")["delta_macro_f1"] > 0
    shifted.add_model(dataset="posts", name="adapted", limit=120)
    shifted.threshold("adapted", name="strict", value=0.9)
    shifted.retrain("strict", name="again")
    assert (len(model_server.texts), scores(shifted, "again").count()) == (120, 120)


def flagged(workspace, run):
    return workspace.rows("posts", split="test", run=run).predicted


def test_with_no_labels_it_names_the_assumed_shares_and_counts_the_changes(trained, tmp_path):
    trained.import_data(
        "posts",
        posts([("test", 100)], seed=1).assign(text=lambda rows: rows.text + " novel").drop(columns="id"),
        split="new",
    )
    result = trained.retrain("base", name="blind", adapt="new")
    in_train = (trained.rows("posts", split="train").label == "rude").mean()
    assert result["assumed_shares"] == pytest.approx({"not-rude": 1 - in_train, "rude": in_train}, abs=1e-3)
    before, after = (trained.rows("posts", split="new", run=run).predicted for run in ("base", "blind"))
    assert result["predictions_changed"] == (before != after).sum()
    assert f"of train ({in_train:.0%} rude), and changed {(before != after).sum()} of its 100" in result["warnings"][0]
    trained.export_run("blind", tmp_path / "out")
    assert "assuming that it is" in (tmp_path / "out" / "README.md").read_text()


def test_given_shares_hold_and_are_kept_until_labels_are_left_to_measure_them(trained):
    result = trained.retrain("base", name="told", adapt="test", shares={"rude": "10%"})
    assert result["assumed_shares"] == {"not-rude": 0.9, "rude": 0.1}
    assert result["predictions_changed"] == (flagged(trained, "base") != flagged(trained, "told")).sum() > 0
    trained.relabel("posts", posts().tail(30)[["id", "label"]])
    assert trained.retrain("told", name="again")["assumed_shares"]["rude"] == 0.1
    for run in ("told", "again"):
        assert (flagged(trained, run) == "rude").mean() == pytest.approx(0.1, abs=0.02)
    result = trained.retrain("again", name="measured", adapt="test")
    assert (result["assumed_shares"], result["warnings"]) == (None, [])


@pytest.mark.parametrize(
    ("shares", "cause"),
    [
        ({"rood": 0.1}, "no class"),
        ({"rude": 30}, "from 0 to 1"),
        ({"rude": "nan"}, "from 0 to 1"),
        ({"rude": 0.3, "label:not-rude": 0.3}, "add up to 0.6"),
    ],
)
def test_impossible_shares_are_refused(shifted, shares, cause):
    with pytest.raises(HatevizError, match=cause):
        shifted.train("posts", name="new", adapt="test", shares=shares)


def test_a_held_out_prediction_does_not_depend_on_the_rows_own_label(shifted):
    shifted.import_predictions("posts", np.array([[1 - p, p] for p in misled(ROWS.text)]), name="said")
    queue, _ = label_and_adapt(shifted, "said")
    row = ROWS.index[ROWS.id == queue.id[0]][0]
    shifted.relabel("posts", ROWS.loc[[row], ["id"]].assign(label="not-rude" if ROWS.label[row] == "rude" else "rude"))
    shifted.retrain("said", name="other", adapt="test")
    one, other = (shifted._scope(None, run) for run in ("adapted", "other"))
    assert abs(one.predictions.probabilities[row, 1] - other.predictions.probabilities[row, 1]) > 0.01
    np.testing.assert_allclose(*(held_out_predictions(s).probabilities[row] for s in (one, other)), atol=1e-6)
    assert held_out_predictions(one).not_fitted.all()
    assert not one.predictions.not_fitted[row]


def test_a_few_labels_teach_a_kind_of_abuse_and_the_checkpoint_keeps_its_words(workspace, tmp_path, monkeypatch):
    frame, insults = posts([("train", 150), ("new", 120)]), ["idiot", "moron", "loser", "liar", "clown", "jerk"]
    is_new, is_rude = frame.split == "new", frame.label == "rude"
    plain = "this is what they said of the " + frame.text.str.replace(TRIGGER, "")
    frame["text"] = frame.text.mask(is_new, plain + np.where(is_rude, " " + np.resize(insults, len(frame)), ""))
    workspace.import_data("posts", frame.assign(label=frame.label.mask(is_new)), label="label")
    workspace.train("posts", name="base")
    workspace.relabel("posts", frame[is_new][["id", "label"]][:25])
    workspace.retrain("base", name="adapted", adapt="new")
    workspace.export_run("adapted", tmp_path / "out")

    unseen = [f"this is what they said of the river {word}" for word in ("imbecile", "bridge")]
    before = workspace.model("adapted").predict(unseen)
    assert list(before.label) == ["rude", "not-rude"]
    monkeypatch.setattr("hateviz.models.adapt.abuse_words.KINDS", {})
    np.testing.assert_allclose(load_model(tmp_path / "out").predict(unseen).p_rude, before.p_rude, atol=1e-5)
