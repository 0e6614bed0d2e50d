import shutil

import numpy as np
import pytest

from hateviz import HatevizError, load_model
from hateviz.formats.vectors import read_vectors
from tests.models.small import SETTINGS
from tests.support import FILLER, TRIGGER


def write_vectors(path, kind):
    words = [*FILLER, TRIGGER, "😀"]
    table = np.random.default_rng(0).normal(size=(len(words), 8)).astype("<f4").round(3)
    lines = [
        word.encode() + b" " + (row.tobytes() if kind == "binary" else " ".join(map(str, row)).encode() + b"\n")
        for word, row in zip(words, table, strict=True)
    ]
    path.write_bytes(f"{len(words)} 8\n".encode() * (kind != "glove") + b"".join(lines))
    return words, table


@pytest.mark.parametrize("kind", ["fasttext", "glove", "binary"])
def test_vector_files_are_read_and_a_cut_one_is_refused(trained, tmp_path, kind):
    words, table = write_vectors(path := tmp_path / "vectors", kind)
    read_words, read_table = read_vectors(path, lambda *_: True)
    assert read_words == words
    np.testing.assert_allclose(read_table, table)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(HatevizError, match="cut short"):
        trained.train("posts", name="cut", model="cnn", settings={"vectors": str(path)})


def test_a_checkpoint_outlives_its_vector_and_lexicon_files(trained, tmp_path):
    (files := tmp_path / "files").mkdir()
    write_vectors(files / "words.vec", "fasttext")
    (files / "lexicon.txt").write_text(f"{TRIGGER}\rsomething else")
    trained.train(
        "posts",
        name="own vectors",
        model="emoji-capsule",
        settings=SETTINGS["emoji-capsule"] | {"folds": 1, "epochs": 5, "emoji_vectors": str(files / "words.vec")},
    )
    trained.train(
        "posts",
        name="lexicon",
        model="lstm-xgboost",
        settings={"features": "lexicon", "lexicon": str(files / "lexicon.txt"), "eta": "0.3", "gamma": "1"},
    )
    shutil.rmtree(files)
    for run in ("own vectors", "lexicon"):
        trained.export_run(run, tmp_path / run)
        assert load_model(tmp_path / run).predict(
            [f"river {TRIGGER} threat 😀", "river table food"]
        ).label.tolist() == ["rude", "not-rude"]
