import json
import shutil

import msgpack
import numpy as np
import pytest

from hateviz import HatevizError, load_model
from hateviz.features.word_vectors import check_table, open_vectors
from hateviz.formats.spacy_vectors import string_keys
from hateviz.formats.vectors import read_vectors
from hateviz.progress import SILENT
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


def test_a_spacy_folder_is_read_without_spacy(tmp_path):
    assert string_keys(["coffee"]).tolist() == [3197928453018144401]  # the example in spaCy's manual
    words, table = ["café au lait", "river", "River", "Agent"], np.eye(3, dtype="<f4")
    (vocab := tmp_path / "pipeline" / "vocab").mkdir(parents=True)
    (vocab / "strings.json").write_text(json.dumps([*words, "no vector"]))
    (vocab / "key2row").write_bytes(msgpack.packb(dict(zip(string_keys(words).tolist(), [2, 0, 0, 1], strict=True))))
    with (vocab / "vectors").open("wb") as file:
        np.save(file, table)
    found = open_vectors(str(tmp_path), (), SILENT).lookup([*words, "agent", "no vector"])
    np.testing.assert_array_equal(found > 0, np.vstack([table[[2, 0, 0, 1, 1]], np.zeros(3)]))

    with (vocab / "vectors").open("wb") as file:
        np.save(file, np.array([print], dtype=object))
    with pytest.raises(HatevizError, match="damaged"):
        check_table(str(tmp_path))
