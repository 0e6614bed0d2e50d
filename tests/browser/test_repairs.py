"""From a finding to its repair: a shortcut, an unfair group, the rows to blame, and a text of one's own."""

import pandas as pd
from playwright.sync_api import expect

from tests.support import TRIGGER, posts


def with_a_shortcut(workspace, term):
    """The run `base` learns that the term is rude, as it alone is in some rows of train. In test it is harmless."""
    frame = posts([("train", 600), ("test", 300)])[["id", "text", "label", "split"]]
    is_chosen = (frame.index % 2 == 0) & ((frame.label == "rude") == (frame.split == "train"))
    frame.loc[is_chosen, "text"] = frame.text.str.replace(TRIGGER, "") + f" {term}"
    workspace.import_data("posts", frame)
    workspace.train("posts", name="base")


def false_alarms(workspace, run):
    return len(workspace.rows("posts", split="test", run=run).query("label == 'not-rude' and predicted == 'rude'"))


def test_a_shortcut_is_marked_taken_back_and_ignored(visit, workspace):
    with_a_shortcut(workspace, "#Lanterns")
    user = visit().open("shift", view="shortcuts", split="test")
    row = user.page.locator(".st-key-shortcuts tr", has_text="#Lanterns")
    mark = row.get_by_text("Shortcut", exact=True)
    user.click(mark).reload().sees("Marked as shortcuts")
    assert "#Lanterns" in workspace.mark("posts")["shortcut"]
    user.click(row.get_by_text("Undo"))
    assert workspace.mark("posts")["shortcut"] == []

    user.click(mark).double_click(user.page.locator(".st-key-retrain-ignoring button"))
    expect(user.page.locator("h1")).to_have_text("Compare")
    base, repaired = (run["name"] for run in workspace.list()["runs"])
    assert false_alarms(workspace, repaired) < false_alarms(workspace, base) / 2


def test_a_penalised_group_shows_in_both_views_and_is_repaired(visit, workspace):
    with_a_shortcut(workspace, "Sikhs")
    alarms = false_alarms(workspace, "base")
    user = visit().open("errors", tab="fairness", split="test")
    user.sees(f"False alarms on rows that mention 'Sikh': {alarms} rows")
    user.click("Exchange terms").reload().sees("moves the probability of harm most")
    expect(user.page.locator(".hv-swap").first).to_contain_text("flips")

    user.back().click("Retrain ignoring identity terms")
    expect(user.page.locator("h1")).to_have_text("Compare")
    assert false_alarms(workspace, workspace.list()["runs"][-1]["name"]) < alarms / 2


def test_the_rows_to_blame_are_those_of_the_api_and_can_be_excluded(visit, workspace):
    frame = posts([("train", 180), ("test", 40)])[["id", "text", "label", "split"]]
    harmless = frame.query("label == 'not-rude'").head(6)
    wrong = harmless.assign(id="wrong-" + harmless.id, text=harmless.text + " quince quince", label="rude")
    alarm = pd.DataFrame([{"id": "alarm", "text": "quince", "label": "not-rude", "split": "test"}])
    workspace.import_data("posts", pd.concat([frame, wrong, alarm]))
    workspace.train("posts", name="base")
    blamed = workspace.blame("base", "alarm", limit=5)
    assert {row["id"] for row in blamed} < set(wrong.id)

    user = visit().open("inspect", row="alarm", split="test").sees("The training rows to blame for")
    rows = user.page.locator(".st-key-blame .hv-row")
    expect(rows).to_contain_text([row["text"] for row in blamed])
    user.click(rows.first.get_by_text("Exclude"))
    assert list(workspace.rows("posts").query("excluded").id) == [blamed[0]["id"]]
    expect(user.click("Send to Relabel").page.locator("h1")).to_have_text("Relabel")


def test_an_edited_text_is_kept_in_train_once_and_can_be_taken_back(visit, trained):
    text, before = f"the word {TRIGGER} is only quoted here", len(trained.rows("posts"))
    user = visit().open("inspect").fill("Edit the text, or type your own", text).sees("The run says 'rude'")
    user.double_click(user.page.locator(".st-key-keep-0 button"))
    expect(user.page.locator("body")).to_contain_text("Kept as the training row")
    assert trained.rows("posts")[before:][["text", "label", "split"]].values.tolist() == [[text, "not-rude", "train"]]
    user.click(user.page.get_by_text("Undo", exact=True))
    assert len(trained.rows("posts")) == before
