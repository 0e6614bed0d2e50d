from hateviz.models.recipes import linear
from tests.support import posts


def test_text_too_large_to_hold_is_fitted_in_pieces(workspace, monkeypatch):
    monkeypatch.setattr(linear, "_WHOLE_CHARACTERS", 10_000)
    monkeypatch.setattr(linear, "_PIECE_CHARACTERS", 8_000)
    workspace.import_data("posts", posts([("train", 1500), ("test", 100)]))
    workspace.train("posts", name="pieces")
    assert min(workspace.evaluate("pieces", split)["macro_f1"] for split in ("train", "test")) > 0.95
