"""No action runs twice, or on other values than were on the screen."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.support import labels_of, posts

_HAS_WAITED = "document.getAnimations().some((own) => own.animationName == 'hv-sweep' && own.currentTime > 2000)"


def test_a_second_click_does_nothing_wherever_it_lands(visit, trained):
    before = labels_of(trained)
    user = visit().open("data")
    relabel = user.main.get_by_title("Give the row this label")
    user.double_click(relabel.first, after_redraw=True).double_click(relabel.nth(3))
    assert sum(label != before[row] for row, label in labels_of(trained).items()) == 2
    user.double_click("Undo", after_redraw=True).sees("Undone")
    assert sum(label != before[row] for row, label in labels_of(trained).items()) == 1

    user.click("Classes").fill("New classes", "unsure").double_click("Add the classes", after_redraw=True)
    expect(user.main.get_by_role("alert")).to_have_count(0)  # the emptied form would have been refused

    add = user.fill("New classes", "spam").main.get_by_role("button", name="Add the classes")
    with closing(sqlite3.connect(trained.path / "hateviz.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")  # the first click's work waits for this
        add.click()
        user.page.wait_for_function(_HAS_WAITED)
        add.click()
        user.main.get_by_role("button", name="Add the task").click()
    user.sees("came while the last one was being carried out").sees("1 class added").settle()
    assert trained.list()["datasets"][0]["tasks"] == {"label": ["not-rude", "rude", "unsure", "spam"]}


def test_a_tab_whose_dataset_was_deleted_acts_on_no_other(visit, trained):
    trained.import_data("newer", posts(seed=1))
    classes = visit().open("data", tab="classes").fill("New classes", "spam")  # its address names no dataset
    browse = classes.second_tab().click("Browse")
    asked = classes.second_tab().click("Manage").choose("Set half of a split aside", "test")
    asked.click("Set aside").click("Cancel").click("Set aside")

    trained.delete_dataset("newer")
    classes.click("Add the classes").sees("There is no dataset 'newer'")
    trained.import_data("newer", posts(seed=2))
    before = trained.list(), labels_of(trained, "newer")
    browse.click(browse.main.get_by_title("Give the row this label").first).sees("that this page showed was deleted")
    expect(asked.click("Move them").page.get_by_role("dialog")).to_contain_text("that this page showed was deleted")
    assert (trained.list(), labels_of(trained, "newer")) == before
    assert "spam" not in str(before)

    browse.click("Manage").choose("Delete a dataset", "newer").double_click("Delete the dataset")
    assert "There is no" not in browse.double_click("Delete it").sees("Deleted the dataset").main.inner_text()
    assert [dataset["name"] for dataset in trained.list()["datasets"]] == ["posts"]
