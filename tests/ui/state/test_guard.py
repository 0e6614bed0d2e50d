import numpy as np
from streamlit.testing.v1 import AppTest


def page_with_a_list():
    import streamlit as st

    from hateviz.ui.components import screen
    from hateviz.ui.state import guard

    guard.begin_draw({"dataset": "posts"})
    rows = st.session_state["rows"]
    screen.action("Exclude them", lambda: st.session_state["excluded"].append(rows), on=rows)


def test_a_click_counts_only_while_what_it_was_drawn_on_holds(trained, monkeypatch):
    monkeypatch.setenv("HATEVIZ_WORKSPACE", str(trained.path))
    page, rows, excluded = AppTest.from_function(page_with_a_list, default_timeout=120), np.arange(5000), []
    page.session_state["rows"], page.session_state["excluded"] = rows, excluded
    page.run()

    def other_rows():
        page.session_state["rows"] = np.where(rows == 2500, 9999, rows)

    for change in (other_rows, lambda: trained.add_class("posts", "spam"), lambda: trained.delete_run("base")):
        change()
        assert "what this page showed has changed" in page.button[0].click().run().get("html")[0].proto.body
    assert excluded == []

    trained.relabel("posts", [{"id": "p0", "label": "spam"}])  # a colleague's label is no reason to refuse
    page.button[0].click().run()
    assert [acted_on[2500] for acted_on in excluded] == [9999]
