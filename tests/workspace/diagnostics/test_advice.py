import pytest

from hateviz.workspace.diagnostics.advice import advise
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage
from tests.support import posts


def advice(workspace):
    return advise(open_scope(Storage(workspace.path), "posts"))


@pytest.mark.parametrize(("classes", "action"), [([], "Name the classes"), (["fine", "rude"], "Label train")])
def test_someone_with_no_labels_is_led_to_train_and_not_to_test(workspace, classes, action):
    workspace.import_data("posts", posts()[["id", "text", "split"]].assign(label=None), label="label")
    for name in classes:
        workspace.add_class("posts", name)
    [step] = advice(workspace)
    assert (step.action, step.page, step.address["split"]) == (action, "relabel", "train")


def test_the_conflicts_that_are_counted_are_those_of_the_queue(workspace):
    frame = posts()
    frame.loc[[300, 301, 302, 240], ["text", "label"]] = [[frame.text[row], "odd"] for row in (0, 0, 1, 2)]
    workspace.import_data("posts", frame, label="label")
    workspace.relabel("posts", frame.loc[[0, 1], ["id", "label"]])
    [step] = [step for step in advice(workspace) if step.action == "Settle them"]
    assert step.sentence.startswith("In 3 rows of test")
    assert len(workspace.queue("posts", step.address["split"], "conflicts")) == 3


def test_tied_rows_are_told_apart_from_rows_that_nobody_answered(workspace):
    votes = ["x,x", "y,y", "x,y", "x,y", None]
    workspace.import_data("posts", [{"text": f"post {n}", "v": v} for n, v in enumerate(votes)], votes="v")
    said = {step.action: step.sentence for step in advice(workspace)}
    assert "tie on 2 rows" in said["Break the ties"]
    assert "has 1 row with no label" in said["Label them"]
