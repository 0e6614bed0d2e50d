import numpy as np
import pytest

from hateviz import Workspace
from hateviz.workspace.runs import evaluation, thresholds
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage
from tests.analysis.corpora import corpus


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    """TR counts as 0 where it does not apply, and `kind` is scored only where it does."""
    frame = corpus(700, 0, (0.4, 0.3, 0.3))
    frame = frame.assign(HS=(frame.label > 0) * 1, TR=(frame.label == 2) * 1, AG=(frame.label == 1) * 1)
    frame["kind"] = frame.label.map({0: "none", 1: "threat", 2: "insult"})
    frame["split"] = np.repeat(["train", "dev", "test"], [300, 200, 200])
    with Workspace(tmp_path_factory.mktemp("nested")) as workspace:
        workspace.import_data("d", frame, label=["HS", "TR", "AG", "kind"])
        workspace.train("d", name="r")
        yield workspace


@pytest.mark.parametrize("task", ["HS", "TR", "kind"])
def test_a_threshold_promises_the_figures_that_every_other_page_then_gives(nested, task):
    scope = open_scope(Storage(nested.path), run="r", task=task, split="test")
    assert (scope.task.parent is None, scope.task.fallback is None) == (task == "HS", task != "TR")
    assert thresholds.with_threshold(scope, 1, 0.5) == evaluation.score(scope).current
    fit = thresholds.calibration(scope)
    assert np.average(fit.accuracy, weights=fit.n) == pytest.approx(nested.evaluate("r", "test", task=task)["accuracy"])

    promised = thresholds.with_threshold(scope, 1, 0.8)
    nested.threshold("r", name=f"strict {task}", value=0.8, task=task)
    kept = nested.evaluate(f"strict {task}", "test", task=task)
    assert promised.confusion == kept["confusion"] != evaluation.score(scope).current.confusion
    curve, point = thresholds.precision_recall(scope, 1), promised.per_class[1]
    assert (
        np.hypot(np.subtract(curve.recall, point["recall"]), np.subtract(curve.precision, point["precision"])).min()
        < 0.02
    )

    best = nested.threshold("r", name=f"best {task}", task=task)["threshold"]
    on_dev = nested.evaluate(f"best {task}", "dev", task=task)["macro_f1"]
    assert on_dev == max(
        thresholds.with_threshold(scope.at("dev"), 1, cut).macro_f1 for cut in (best, 0.2, 0.35, 0.5, 0.65, 0.8)
    )
