"""Pages call a connected model only when a button says so."""

import pandas as pd
import pytest

from hateviz.ui.state import session
from tests.support import TRIGGER, posts


@pytest.fixture
def llm(trained, model_server):
    arguments = {"chat": model_server.url, "chat_model": "small", "policy": "The made-up word is rude"}
    trained.add_model(dataset="posts", name="llm", split="test", limit=40, **arguments)
    trained.import_data("posts", posts([("new", 10)], seed=1).drop(columns="id"))
    cases = {"text": ["good food", TRIGGER], "functionality": ["food", "trigger"], "label": ["not-rude", "rude"]}
    trained.import_data("suite", pd.DataFrame(cases), split="test")
    model_server.requests.clear()
    return {"dataset": "posts", "run": "llm"}


def words(page):
    return " ".join(element.proto.body for element in page.get("html"))


def button(page, label):
    return next((button for button in page.button if button.label == label), None)


def test_no_page_sends_a_text_by_being_looked_at(open_page, llm, model_server):
    views = [(name, {}) for name in ("overview", "errors", "inspect", "shift", "train", "compare")]
    views += [("inspect", {"tab": "split"}), ("inspect", {"run": "base", "beside": "llm"})]
    views += [("errors", {"tab": "suites"}), ("errors", {"split": "new"}), ("shift", {"other": "suite"})]
    for name, address in views:
        page = open_page(name, **llm | address)
        assert not page.exception
        assert "hv-notice bad" not in words(page), name
    assert not model_server.requests


def test_exchanged_terms_are_sent_on_a_click(open_page, trained, llm, model_server):
    trained.fairness("llm", terms=["sport", "food"], keep=True)
    page = open_page("errors", tab="fairness", view="swap", **llm)
    assert "This sends" in words(page)
    assert not model_server.requests
    assert "points higher with &#39;food&#39;" in words(button(page, "Send them").click().run())


def test_a_suite_says_its_cost_and_is_sent_on_a_click(open_page, llm, model_server):
    page = open_page("errors", tab="suites", **llm)
    assert f"This sends 2 texts to small at {model_server.url}" in words(page)
    assert "passes 50% of the cases" in words(button(page, "Send them").click().run())
    assert len(model_server.requests) == 2


def test_on_a_shared_server_a_visitor_can_use_what_is_allowed_and_allow_nothing(open_page, llm, trained, monkeypatch):
    monkeypatch.setattr(session, "is_shared", lambda: True)
    page = open_page("train", **llm)
    assert {field.label for field in page.text_input} & {"Base URL", "Function", "Key's variable"} == set()
    assert button(page, "Try it and compare")
    trained.allow("llm", revoke=True)
    for name in ("train", "inspect"):
        page = open_page(name, **llm)
        assert "only the person who started it" in words(page)
        assert not any(button(page, label) for label in ("Allow it", "Send them", "Connect", "Try it and compare"))
