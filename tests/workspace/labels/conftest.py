import pandas as pd
import pytest

from hateviz.workspace.storage import Storage

FRAME = pd.DataFrame(
    {
        "id": list("abcd"),
        "text": ["one \0 \uffff0", "two secret words", "three", "four"],
        "label": ["no", "yes", "yes", "no"],
        "kind": ["none", "x", "y", "none"],
        "mood": ["calm", "cross", "sad", "calm"],
    }
)


@pytest.fixture
def small(workspace):
    """Four rows. `kind` is nested in `label`, and `mood` has three classes."""
    workspace.import_data("posts", FRAME, label=["label", "kind", "mood"])
    return workspace


@pytest.fixture
def hateval(workspace):
    """`TR` applies where `HS` is 1, and counts as 0 elsewhere."""
    columns = {"id": list("abcd"), "text": FRAME.text, "HS": [0, 1, 1, 0], "TR": [0, 1, 0, 0], "AG": [0, 0, 1, 0]}
    workspace.import_data("posts", pd.DataFrame(columns))
    return workspace


@pytest.fixture
def storage(workspace):
    """For the operations that only pages call."""
    opened = Storage(workspace.path)
    yield opened
    opened.close()
