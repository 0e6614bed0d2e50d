import pytest
from streamlit.testing.v1 import AppTest

from tests.support import ROOT


@pytest.fixture
def open_page(workspace, monkeypatch):
    """Draws a page of the app in this process, with no browser."""
    monkeypatch.setenv("HATEVIZ_WORKSPACE", str(workspace.path))

    def draw(name="overview", **address):
        page = AppTest.from_file(ROOT / "app.py", default_timeout=120).switch_page(f"pages/{name}.py")
        page.query_params.update(address)
        return page.run()

    return draw
