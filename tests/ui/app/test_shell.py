import logging

import pytest

from hateviz.cli.output import WarningHandler
from hateviz.ui.app import sidebar
from hateviz.ui.state.address import PAGES
from tests.support import posts


def text_of(page):
    """Markup with links is in a component, and the rest in HTML elements."""
    return " ".join(str(element.proto) for kind in ("html", "bidi_component") for element in page.main.get(kind))


def every_view(open_page):
    for name in PAGES:
        yield (page := open_page(name))
        for tabs in [group for group in page.button_group if group.key == "address-tab"]:
            for index, title in enumerate(tabs.options):
                yield page.button_group(key="address-tab").select(title).run()
                assert page.button_group(key="address-tab").indices == [index]


@pytest.mark.parametrize("classes", [1, 11])
def test_every_view_draws_with_one_class_and_with_eleven(open_page, workspace, classes):
    frame = posts()
    workspace.import_data("odd", frame.assign(label=[f"class {n % classes}" for n in range(len(frame))]))
    if classes > 1:
        workspace.train("odd", name="many")
    drawn = [
        (page.title[0].value, bool(page.exception), "hit an error" in text_of(page)) for page in every_view(open_page)
    ]
    assert len(drawn) > 2 * len(PAGES)
    assert [title for title, *faults in drawn if any(faults)] == []


def test_with_no_dataset_each_page_says_what_to_do(open_page, trained):
    open_page("data")
    trained.delete_dataset("posts")
    for name in PAGES.keys() - {"data"}:
        assert "There is no dataset yet" in text_of(open_page(name))


def test_a_page_that_fails_leaves_its_traceback_in_the_terminal(open_page, trained, monkeypatch, capsys):
    monkeypatch.setattr(logging.getLogger("hateviz"), "handlers", [WarningHandler()])
    monkeypatch.setattr(sidebar, "scope", lambda **_: 1 / 0)
    assert "terminal has the details" in text_of(open_page("errors"))
    assert "ZeroDivisionError" in capsys.readouterr().err
