from contextlib import ExitStack

import pytest

from tests.browser.harness import Visitor, app, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, workspace):
    """Opens a tab on the app, which starts on the first call. No tab may fail or ask for anything outside the app."""
    visitors = []
    with ExitStack() as stack:

        def new_tab():
            visitors.append(Visitor(browser, visitors[0].url if visitors else stack.enter_context(app(workspace.path))))
            return visitors[-1]

        yield new_tab
        for visitor in visitors:
            visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
