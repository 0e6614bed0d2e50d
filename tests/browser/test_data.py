"""Browsing rows and managing a dataset, as people do: with double clicks, reloads and a second tab."""

from playwright.sync_api import expect

from tests.support import labels_of, posts


def test_excluded_rows_show_in_any_split_and_a_double_click_relabels_once(visit, trained):
    trained.exclude("posts", ["p0", "p250"])
    user = visit().open("data", split="test").sees("Excluded: 2").click("Show them")
    user.reload().sees("Excluded, in any split: 2 rows").sees("p0 \u00b7 train").sees("p250 \u00b7 dev")
    user.double_click("Excluded: bring back", after_redraw=True).sees("Excluded, in any split: 1 row")
    assert trained.rows("posts").excluded.sum() == 1

    before = labels_of(trained)
    user.back().sees("All rows in test")
    user.double_click(user.main.locator(".hv-row .hv-actions button").first, after_redraw=True)
    assert sum(label != before[row] for row, label in labels_of(trained).items()) == 1
    user.click("Undo")
    assert labels_of(trained) == before

    user.click("Change all")
    expect(user.page.get_by_test_id("stPopoverBody")).not_to_contain_text("would change")
    count = int((trained.rows("posts", split="test").label != "rude").sum())
    user.choose("Give every row in this list the label", "not-rude").double_click(f"Relabel {80 - count} rows")
    assert set(trained.rows("posts", split="test").label) == {"not-rude"}
    user.click("Undo")
    assert labels_of(trained) == before
    user.open("data", label="polite").sees("not filtered by label 'polite'")


def test_manage_chooses_nothing_asks_first_and_acts_once(visit, trained):
    trained.import_data("posts", posts([("mistake", 30)], seed=3))
    user = visit().open("data", tab="manage", split="mistake")
    for button in ("Set aside", "Remove the split", "Purge", "Delete the run", "Delete the dataset"):
        expect(user.main.get_by_role("button", name=button, exact=True)).to_be_disabled()

    user.fill("Erase the text of the row with this id", "p3")
    expect(user.main.get_by_role("button", name="Purge")).to_be_disabled()  # two splits have that id
    user.choose("Its split", "mistake").sees(trained.rows("posts", split="mistake").text[3])
    user.click("Purge").click("Erase it").sees("Erased the text of row 'p3'")
    assert trained.rows("posts").query("text == ''").split.tolist() == ["mistake"]

    user.choose("Remove a split", "train").sees("'base' learned from 'train'")
    user.choose("Remove a split", "mistake").click("Remove the split")
    expect(user.page.get_by_role("dialog")).to_contain_text("30 rows and their labels")
    user.click("Cancel")
    assert len(trained.rows("posts")) == 410

    stale = user.second_tab().choose("Remove a split", "test").click("Remove the split")
    user.click("Remove the split").double_click("Remove it", after_redraw=True).sees("Removed 'mistake'")
    stale.click("Remove it")
    expect(stale.page.locator("body")).to_contain_text("Nothing was done")
    assert trained.list()["datasets"][0]["splits"] == {"train": 240, "dev": 60, "test": 80}

    trained.import_data("keep", posts())
    user.reload().choose("Delete a run", "base").click("Delete the run").click("Delete it").sees("Deleted the run")
    user.choose("Delete a dataset", "posts").click("Delete the dataset").double_click("Delete it")
    user.sees("Deleted the dataset 'posts'")
    expect(user.main.get_by_role("button", name="Delete the dataset")).to_be_disabled()
    assert ([data["name"] for data in trained.list()["datasets"]], trained.list()["runs"]) == (["keep"], [])
