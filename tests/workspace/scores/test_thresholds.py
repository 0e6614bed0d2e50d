import numpy as np
import pytest

from hateviz import Workspace
from hateviz.workspace.scope import open_scope
from hateviz.workspace.scores import evaluation, thresholds
from hateviz.workspace.scores.thresholds import Threshold
from hateviz.workspace.storage import Storage
from tests.analysis.corpora import corpus


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """TR counts as 0 where it does not apply, and `kind` is scored only where it does."""
    frame = corpus(700, 0, (0.4, 0.3, 0.3))
    frame["split"] = np.repeat(["train", "dev", "test"], [300, 200, 200])
    layouts = {
        "TR": {"HS": (frame.label > 0) * 1, "TR": (frame.label == 2) * 1, "AG": (frame.label == 1) * 1},
        "kind": {"rude": (frame.label > 0) * 1, "kind": frame.label.map({0: "none", 1: "threat", 2: "insult"})},
    }
    with Workspace(tmp_path_factory.mktemp("nested")) as workspace:
        for name, tasks in layouts.items():
            workspace.import_data(name, frame[["text", "split"]].assign(**tasks), label=list(tasks))
            workspace.train(name, name=name)
        yield workspace


@pytest.mark.parametrize(("run", "task"), [("TR", "HS"), ("TR", "TR"), ("kind", "kind")])
def test_a_threshold_promises_the_figures_that_every_other_page_then_gives(nested, run, task):
    scope = open_scope(Storage(nested.path), run=run, task=task, split="test")
    assert (scope.task.parent is None, scope.task.fallback is None) == (task == "HS", task != "TR")
    assert thresholds.with_threshold(scope, Threshold.at_value(1, 0.5)) == evaluation.score(scope).current
    fit = thresholds.calibration(scope)
    assert np.average(fit.accuracy, weights=fit.n) == pytest.approx(nested.evaluate(run, "test", task=task)["accuracy"])

    promised = thresholds.with_threshold(scope, Threshold.at_value(1, 0.58))
    nested.threshold(run, name=f"strict {task}", value=0.58, task=task)
    kept = nested.evaluate(f"strict {task}", "test", task=task)
    assert promised.confusion == kept["confusion"] != evaluation.score(scope).current.confusion
    assert (thresholds.turning_points(scope, 1) > np.log(0.58 / 0.42)).sum() == promised.per_class[1]["predicted"]

    aimed = nested.threshold(run, name=f"aimed {task}", task=task, recall=0.3, label=scope.task.classes[1])
    assert nested.evaluate(f"aimed {task}", "dev", task=task)["per_class"][1]["recall"] == aimed["recall"] >= 0.3

    best = nested.threshold(run, name=f"best {task}", task=task)["threshold"]
    on_dev = nested.evaluate(f"best {task}", "dev", task=task)["macro_f1"]
    assert on_dev == max(
        thresholds.with_threshold(scope.at("dev"), Threshold.at_value(1, cut)).macro_f1
        for cut in (best, 0.2, 0.35, 0.5, 0.65, 0.8)
    )
