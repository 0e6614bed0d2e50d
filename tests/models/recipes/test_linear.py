import numpy as np
import pytest
from scipy import sparse

from hateviz.features.contrast import Contrast
from hateviz.models.recipes import linear
from tests.support import TRIGGER, posts


def test_text_too_large_to_hold_is_fitted_in_pieces(workspace, monkeypatch):
    monkeypatch.setattr(linear, "_WHOLE_CHARACTERS", 10_000)
    monkeypatch.setattr(linear, "_PIECE_CHARACTERS", 8_000)
    workspace.import_data("posts", posts([("train", 1500), ("test", 100)]))
    workspace.train("posts", name="pieces")
    assert min(workspace.evaluate("pieces", split)["macro_f1"] for split in ("train", "test")) > 0.95


def test_a_contrast_is_the_log_ratio_of_a_features_shares_among_the_classes_that_have_rows():
    features = sparse.csr_matrix(np.array([[0.3, 0.9, 0], [0.5, 0.1, 0], [0, 0.2, 0.7], [0, 0.4, 0.6], [1, 0, 0]]))
    targets = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 0]])
    assert Contrast(features, targets).scales == pytest.approx(np.hypot(0.5, np.log([3, 1, 3])))


def test_contrast_trusts_a_telling_word_more(workspace):
    workspace.import_data("posts", posts())
    said = []
    for contrast in (False, True):
        workspace.train("posts", name=f"with-{contrast}", settings={"contrast": contrast})
        said.append(workspace.model(f"with-{contrast}").predict([f"river table garden morning {TRIGGER}"]).p_rude[0])
    assert 0.5 < said[0] < said[1]


def test_contrast_learns_nothing_from_the_rows_that_a_fold_leaves_out(workspace):
    frame = posts([("train", 600)])
    random = np.random.default_rng(0)
    noise = [" ".join(f"w{word}" for word in random.integers(2000, size=10)) for _ in frame.text]
    workspace.import_data("posts", frame.assign(text=noise))
    workspace.train("posts", name="noise", settings={"contrast": True, "characters": False})
    assert workspace.evaluate("noise", "train")["macro_f1"] < 0.56


def test_the_quicker_solver_for_many_rows_gives_the_same_model(workspace, monkeypatch):
    rows = posts([("train", 3000), ("test", 100)])
    rows.loc[::7, "label"] = "rude"
    workspace.import_data("posts", rows)
    workspace.train("posts", name="newton")
    monkeypatch.setattr(linear, "_FEWEST_ROWS_FOR_THE_DUAL", 2000)
    workspace.train("posts", name="dual")
    newton, dual = (workspace.model(name).predict(list(rows.text)).p_rude for name in ("newton", "dual"))
    assert 0 < (newton - dual).abs().max() < 0.02
