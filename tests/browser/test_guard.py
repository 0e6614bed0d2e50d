"""No action runs twice, or on other values than were on the screen."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from tests.support import labels_of, posts


def splits_of(workspace, dataset="posts"):
    return set(workspace.rows(dataset).split)


def test_a_second_click_does_nothing_wherever_it_lands(visit, trained):
    before = labels_of(trained)
    user = visit().open("data")
    relabel = user.main.get_by_title("Give the row this label")
    user.double_click(relabel.first, after_redraw=True).double_click(relabel.nth(3))
    assert sum(label != before[row] for row, label in labels_of(trained).items()) == 2
    user.double_click("Undo", after_redraw=True).sees("Undone")
    assert sum(label != before[row] for row, label in labels_of(trained).items()) == 1

    user.click("Manage").double_click("Set half of test aside", after_redraw=True)
    assert splits_of(trained) == {"train", "dev", "test", "test-held-out"}

    set_aside = user.choose("Split", "dev").main.get_by_role("button", name="Set half of dev aside")
    delete = user.main.get_by_role("button", name="Delete the dataset")
    with closing(sqlite3.connect(trained.path / "hateviz.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")  # the first click's work waits for this
        set_aside.click()
        user.page.wait_for_function(
            "document.getAnimations().some((own) => own.animationName == 'hv-sweep' && own.currentTime > 2000)"
        )
        set_aside.click()
        delete.click()
    user.sees("came while the last one was being carried out").sees("dev-held-out").settle()
    expect(user.page.get_by_role("dialog")).to_have_count(0)
    assert splits_of(trained) == {"train", "dev", "dev-held-out", "test", "test-held-out"}


def test_a_tab_whose_dataset_was_deleted_acts_on_no_other(visit, trained):
    trained.import_data("newer", posts(seed=1))
    manage = visit().open("data", tab="manage")  # its address names no dataset
    browse = manage.second_tab().click("Browse")
    asked = manage.second_tab().click("Delete the dataset").click("Cancel").click("Delete the dataset")

    trained.delete_dataset("newer")
    manage.click("Set half of test aside").sees("There is no dataset 'newer'")
    trained.import_data("newer", posts(seed=2))
    before = labels_of(trained, "newer")
    browse.click(browse.main.get_by_title("Give the row this label").first).sees("that this page showed was deleted")
    expect(asked.click("Delete it").page.get_by_role("dialog")).to_contain_text("that this page showed was deleted")
    assert labels_of(trained, "newer") == before
    assert splits_of(trained) == splits_of(trained, "newer") == {"train", "dev", "test"}

    browse.click("Manage").double_click("Delete the dataset").double_click("Delete it").sees("Deleted 'newer'")
    assert "There is no" not in browse.main.inner_text()
    assert [dataset["name"] for dataset in trained.list()["datasets"]] == ["posts"]
