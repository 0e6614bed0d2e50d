from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.browser.harness import Visitor, app_behind_link, chromium


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One app for all the tests. It opens its workspace through a link, which each test points at its own."""
    link = tmp_path_factory.mktemp("app") / "workspace"
    with ExitStack() as stack:
        urls = []

        def serve(folder):
            link.unlink(missing_ok=True)
            link.symlink_to(folder)
            if not urls:
                urls.append(stack.enter_context(app_behind_link(link)))
            return urls[0]

        yield serve


@pytest.fixture
def visit(browser, server, workspace):
    """Opens a new browser on the app. No tab may fail or ask for anything outside the app."""
    visitors = []

    def new_visitor(**options):
        visitors.append(Visitor(browser, visitors[0].url if visitors else server(workspace.path), **options))
        return visitors[-1]

    yield new_visitor
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
