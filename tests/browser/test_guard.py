"""No action runs twice, or on other values than were on the screen."""

from tests.support import labels_of, posts


def test_a_double_click_acts_once_and_a_stale_tab_not_at_all(visit, trained):
    before = labels_of(trained)
    user = visit().open("data")
    relabel = user.main.get_by_title("Give the row this label")
    user.double_click(relabel.first, after_redraw=True).double_click(relabel.nth(3))
    assert sum(label != before[row] for row, label in labels_of(trained).items()) == 2

    manage = user.second_tab().click("Manage")
    manage.double_click("Set half of test aside", after_redraw=True)
    assert set(trained.rows("posts").split) == {"train", "dev", "test", "test-held-out"}

    user.reload()
    trained.delete_dataset("posts")
    trained.import_data("posts", posts())
    user.click(relabel.first).sees("that this page showed was deleted")
    assert labels_of(trained) == before
