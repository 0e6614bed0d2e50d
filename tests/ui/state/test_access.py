import pytest
import streamlit as st

from hateviz import HatevizError
from hateviz.cli import app, run_command
from hateviz.ui.state.access import check_not_a_path
from tests.browser.provider import sign_in_file


def test_another_address_needs_sign_in_or_a_waiver(tmp_path, capsys):
    assert run_command(app, ["-w", str(tmp_path), "app", "--address", "0.0.0.0"]) == 2
    assert "--no-sign-in" in capsys.readouterr().err


def test_streamlit_run_serves_nothing_where_its_secrets_ask_for_sign_in(trained, open_page, tmp_path, monkeypatch):
    (secrets := tmp_path / "secrets.toml").write_text(sign_in_file("http://localhost:1"), encoding="utf-8-sig")
    get_option = st.get_option
    monkeypatch.setattr(st, "get_option", lambda key: [str(secrets)] if key == "secrets.files" else get_option(key))
    page = open_page()
    assert "hateviz app --sign-in FILE" in page.main.get("html")[-1].proto.body
    assert (len(page.sidebar), len(page.title)) == (0, 0)


@pytest.mark.parametrize("name", ["/etc", "../x", "a/../b", "~/x", "C:\\x", "checkpoints/sample-linear"])
def test_a_visitor_cannot_name_a_path(name):
    with pytest.raises(HatevizError):
        check_not_a_path(name)
