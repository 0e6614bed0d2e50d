"""Adapting what did not come from a recipe: stored scores, connected models, and classes that are not one to one."""

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, Workspace, load_model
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
