import pandas as pd
import pytest
from sklearn.metrics import f1_score

from tests.analysis.corpora import corpus


def test_copies_of_training_rows_are_counted_and_the_scores_given_without_them(workspace):
    source = corpus(400, 0)
    workspace.import_data("d", source)
    copies = pd.concat([source[:30], source[30:50].assign(text=source.text + " extra")])
    workspace.import_data("d", pd.concat([corpus(200, 1), copies]), split="test")
    workspace.train("d", name="first", model="majority")
    workspace.train("d", name="second")
    result, fresh = workspace.compare("first", "second", "test"), workspace.rows("d", split="test", run="second")[:200]
    without = result["without_copies"]
    assert (result["n"], result["copies"], without["n"]) == (250, 50, 200)
    assert without["second_macro_f1"] == pytest.approx(f1_score(fresh.label, fresh.predicted, average="macro"))
    assert without["second_macro_f1"] == workspace.shift("d", "train", "test", run="second")["macro_f1_without_copies"]
    assert f"{without['second_macro_f1']:.3f}" in result["warnings"][0]

    workspace.exclude_copies("d")
    for name in ("clean", "clean too"):
        workspace.retrain("second", name=name)
    assert workspace.compare("second", "clean", "test")["copies"] == 50, "the first of the two still learned them"
    result = workspace.compare("clean", "clean too", "test")
    assert (result["copies"], result["without_copies"], result["warnings"]) == (0, None, [])
