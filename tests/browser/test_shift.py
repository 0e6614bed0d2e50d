import re

import pandas as pd
from playwright.sync_api import expect

from tests.support import posts


def test_shift_across_datasets_follows_the_class_mapping(visit, trained):
    other = posts([("test", 300)], seed=1)
    other["label"] = other.label.map({"rude": "vile", "not-rude": "fine"})
    trained.import_data("other", other[["text", "label", "split"]])
    user = visit().open("shift", dataset="posts", tab="meanings").choose("To dataset", "other")
    expect(user.main).not_to_contain_text("Terms whose labels changed")
    user.choose("vile means", "not-rude").choose("fine means", re.compile("^rude")).sees("Terms whose labels changed")
    user.page.reload()
    user.settle().sees("Terms whose labels changed").click("zorblax").sees("with 'zorblax'")
    assert "dataset=other" in user.page.url
    user.open("shift", dataset="posts", other="other", **{"means-fine": "rude", "means-vile": "not-rude"})
    user.click("Apply the run there").click("Apply the run").sees("Macro-F1 is 1.00")


def test_one_click_excludes_the_training_copies(visit, workspace):
    frame = posts()
    leaked = frame.query("split == 'train'").head(12)
    workspace.import_data("posts", pd.concat([frame, leaked.assign(split="test", id=leaked.id + "-again")]))
    user = visit().open("shift", tab="copies").click("Exclude the 12 copies from train").sees("Excluded 12 rows")
    assert set(workspace.rows("posts").query("excluded").id) == set(leaked.id)
    expect(user.main).not_to_contain_text("Exclude the 12")


def test_a_threshold_is_chosen_on_dev_and_kept_as_a_run(visit, workspace):
    workspace.fetch("sample")
    user = visit().open("errors", run="sample-linear", tab="threshold").click("Choose on dev")
    promised = user.sees("At this threshold").page.locator(".hv-lead").inner_text().split("macro-F1 is ")[1][:5]
    user.click("Keep as a new run").sees("Kept as")
    kept = workspace.list()["runs"][-1]
    assert kept["parent"] == "sample-linear"
    assert f"{workspace.evaluate(kept['name'], 'test')['macro_f1']:.3f}" == promised
