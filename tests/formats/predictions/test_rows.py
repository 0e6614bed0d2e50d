import pandas as pd
import pytest

from tests.support import posts


@pytest.mark.parametrize("key", ["id", "text"])
def test_ids_and_texts_are_recognised_under_any_name(workspace, key):
    workspace.import_data("posts", test_rows := posts([("test", 20)]), label="label")
    said = test_rows[[key, "label"]].set_axis(["input", "prediction"], axis=1)[::-1]
    workspace.import_predictions("posts", said, split="test", name="theirs")
    assert workspace.evaluate("theirs", "test")["accuracy"] == 1


def test_row_numbers_are_not_taken_for_ids(workspace):
    frame = posts([("test", 20)]).assign(id=range(19, -1, -1))
    workspace.import_data("posts", frame, label="label")
    workspace.import_predictions("posts", pd.DataFrame({"": range(20), "prediction": frame.label}), name="theirs")
    assert workspace.evaluate("theirs", "test")["accuracy"] == 1
