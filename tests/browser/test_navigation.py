"""Going from page to page: links, Back, scrolling and waiting."""

import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support import posts


def scrolled(user):
    return user.main.evaluate("main => main.scrollTop")


def test_back_retraces_each_step_and_next_starts_at_the_top(visit, trained):
    user = visit(viewport={"width": 1200, "height": 600}).open("errors", show="all")
    first_page = user.page.url
    user.click("Next \u2192")
    expect(user.main.locator(".hv-row").first).to_be_in_viewport()
    second_page = user.page.url

    (row := user.main.locator(".hv-row > a").last).scroll_into_view_if_needed()
    left_at = scrolled(user)
    expect(user.click(row).page.locator("h1")).to_have_text("Inspect")
    assert (left_at > 500, scrolled(user)) == (True, 0)
    first_row = user.page.url
    user.main.evaluate("main => main.scrollTo(0, 60)")
    assert scrolled(user.click("Next \u2192")) == 0

    assert user.go("Data").back().back().page.url == first_row
    assert user.back().sees("Page 2 of").page.url == second_page
    user.page.wait_for_function(f"document.querySelector('[data-testid=stMain]').scrollTop == {left_at}")
    assert user.back().sees("Page 1 of").page.url == first_page


def test_a_link_to_what_is_not_there_says_so_and_shows_nothing_else(visit, trained):
    trained.import_data("newer", posts(seed=1))
    user = visit().open("errors", run="base").sees("Mistakes in test")  # a run is enough to name its dataset
    for name in ("dataset", "run", "task", "split"):
        user.follow("errors", **{"dataset": "posts", name: "lost"}).sees(f"There is no {name} 'lost'")
        assert "Mistakes" not in user.main.inner_text()
    user.click("Open 'test'").sees("Mistakes in test")
    user.follow("errors", dataset="newer", run="base").sees("There is no run 'base'").go("Train")
    assert "run" not in parse_qs(urlsplit(user.page.url).query)
    user.follow("train", dataset="posts", recipe="lost").sees("'lost' is not a choice here, so this shows 'linear'")


def test_a_wait_shows_a_progress_bar(visit, trained):
    user = visit().open()
    with closing(sqlite3.connect(trained.path / "hateviz.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")  # the diagnosis cannot be stored until this lets go
        user.page.get_by_test_id("stSidebar").get_by_role("link", name="Shift").click()
        expect(user.main.get_by_role("progressbar")).to_be_visible()
        expect(user.main.get_by_role("button", name="Cancel")).to_be_visible()
        user.page.wait_for_function("document.getAnimations().some((own) => own.animationName == 'hv-sweep')")
    expect(user.sees("Next:").settle().main.get_by_role("progressbar")).to_have_count(0)
