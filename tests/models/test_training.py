import numpy as np
import pytest

from hateviz import HatevizError
from hateviz.models.training import fit, fit_with_quick_folds
from hateviz.models.wrappers import unwrap
from tests.models.small import SETTINGS, examples, untrained
from tests.support import posts


@pytest.mark.parametrize("model", ["linear", "lstm-xgboost"])
def test_shuffled_labels_score_at_chance_under_cross_validation(workspace, model):
    frame = posts([("train", 300)])
    frame["label"] = np.random.default_rng(0).permutation(frame.label)
    twice = frame.loc[frame.index.repeat(2)].drop(columns="id")  # copies across folds would give it away
    workspace.import_data("noise", twice)
    settings = {"c": 100} if model == "linear" else SETTINGS[model] | {"features": "lstm", "epochs": 1, "eta": "0.3"}
    folds = workspace.train("noise", name="cv", model=model, cv=3, settings=settings)["folds"]
    assert len(folds) == 3
    assert 0.36 < np.mean(folds) < 0.58
    assert "Out of fold" in workspace.evaluate("cv", "train")["warnings"][0]


def test_a_threshold_from_dev_moves_the_model_and_its_folds_alike():
    frame = posts([("train", 300), ("dev", 60)])
    rare = frame[frame.split == "train"].query("label != 'rude' or index < 25")
    train, dev = examples(rare), examples(frame[frame.split == "dev"])
    folds = np.arange(len(train)) % 3
    (plain, plain_folds), (moved, moved_folds) = (
        fit_with_quick_folds(untrained("linear", class_weights="none", threshold=threshold), train, dev, folds, 0)
        for threshold in ("half", "dev")
    )
    accuracy = [(m.predict(dev.texts)["label"].argmax(1) == dev.labels["label"]).mean() for m in (plain, moved)]
    assert accuracy[0] < 0.8 < accuracy[1]
    offsets = unwrap(moved).offsets["label"]
    np.testing.assert_allclose(np.diff(np.log(moved_folds["label"] / plain_folds["label"])), np.diff(offsets)[0])
    without_folds = fit(untrained("linear", class_weights="none", threshold="dev"), train, dev, 0)
    np.testing.assert_allclose(unwrap(without_folds).offsets["label"], offsets)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"settings": {"sise": 3}}, "no setting"),
        ({"settings": {"c": "big"}}, "cannot be"),
        ({"model": "liner"}, "Did you mean"),
        ({"cv": 200}, "too few"),
        ({"name": " "}, "cannot name"),
    ],
)
def test_a_bad_request_is_refused(trained, options, cause):
    with pytest.raises(HatevizError, match=cause):
        trained.train("posts", **{"name": "bad", **options})


def test_without_dev_a_tenth_of_train_stands_in_and_test_is_untouched(workspace):
    workspace.import_data("posts", posts([("train", 200), ("test", 50)]))
    warnings = workspace.train("posts", name="cnn", model="cnn", settings={"epochs": 1, "filters": 2})["warnings"]
    assert "20 rows" in warnings[0]
    assert workspace.evaluate("cnn", "train")["n"] == 20
    assert workspace.evaluate("cnn", "test")["warnings"] == []
