import pytest

from hateviz import Workspace


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample dataset with its shipped runs. Tests leave its labels and runs as they are."""
    with Workspace(tmp_path_factory.mktemp("sample")) as opened:
        opened.fetch("sample")
        yield opened
