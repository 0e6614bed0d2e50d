import shutil

import huggingface_hub.constants
import pytest

from hateviz import HatevizError, Workspace
from hateviz.features import sentence_transformer
from hateviz.features.defaults import MULTILINGUAL_ENCODER
from hateviz.progress import SILENT
from hateviz.workspace.datasets import similar
from hateviz.workspace.storage import Storage

PEOPLE = ["Der Nachbar", "Die Lehrerin", "Unser Trainer", "Mein Bruder", "Eure Tante", "Dieser Koch"]
REMARKS = {"ist ein dummer Esel": "rude", "redet nur Blödsinn": "rude", "kocht sehr gut": "none", "lacht gern": "none"}


@pytest.fixture
def german(tmp_path):
    with Workspace(tmp_path / "workspace") as workspace:
        for split, times in {"train": ["heute", "wieder"], "new": ["morgens", "abends"]}.items():
            rows = [{"text": f"{p} {r} {t}", "label": c} for p in PEOPLE for r, c in REMARKS.items() for t in times]
            workspace.import_data("de", rows, split=split)
        workspace.train("de", name="base")
        yield workspace


@pytest.fixture
def hub(tmp_path, monkeypatch, tiny_bert):
    """An empty Hugging Face cache. Loading a name puts a tiny encoder there, and is noted."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    load, downloads = sentence_transformer.hub.load_pretrained, []

    def load_or_download(source, auto_class):
        if source == MULTILINGUAL_ENCODER:
            downloads.append(source)
            model = tmp_path / "hub" / f"models--{source.replace('/', '--')}"
            source = str(shutil.copytree(tiny_bert, model / "snapshots" / "abc"))
            (model / "refs").mkdir()
            (model / "refs" / "main").write_text("abc")
        return load(source, auto_class)

    monkeypatch.setattr(sentence_transformer.hub, "load_pretrained", load_or_download)
    sentence_transformer.open_transformer.cache_clear()
    yield downloads
    sentence_transformer.open_transformer.cache_clear()


def test_that_the_default_does_not_suit_is_said_once_and_only_where_vectors_are_used(german, caplog):
    german.queue("de", "train", "random")
    german.queue("de", "train", "suspect", vectors="wordllama")
    assert "English" not in caplog.text
    german.queue("de", "train", "suspect")
    german.slices("base", "new")
    assert caplog.text.count("do not look English") == 1
    assert german.vectors("de")["warnings"]
    assert german.vectors("de", "wordllama") == {"dataset": "de", "vectors": "wordllama", "warnings": []}


def test_the_choice_is_remembered_and_used_but_never_downloaded_unasked(german, hub, tmp_path, monkeypatch, caplog):
    assert german.vectors("de", "multilingual")["vectors"] == MULTILINGUAL_ENCODER
    used, open_encoder = [], similar.open_encoder
    monkeypatch.setattr(similar, "open_encoder", lambda name: used.append(name) or open_encoder(name))

    def encoders_used(work):
        used.clear()
        work()
        return set(used)

    def search():
        storage = Storage(german.path)
        similar.most_similar(storage, storage.dataset("de"), ["Esel"], "train", 3, SILENT)
        storage.close()

    uses = [lambda: german.queue("de", "train", "suspect"), lambda: german.slices("base", "new"), search]
    adapt = lambda: german.retrain("base", name="adapted", adapt="new", use_imported=True)  # noqa: E731
    assert all(encoders_used(work) == {MULTILINGUAL_ENCODER} for work in [*uses, adapt])
    assert encoders_used(lambda: german.queue("de", "new", "suspect", vectors="wordllama")) == {"wordllama"}

    shutil.rmtree(tmp_path / "hub")  # as on a colleague's machine
    sentence_transformer.open_transformer.cache_clear()
    assert all(encoders_used(work) == {"wordllama"} for work in uses)
    assert "is not on this machine" in caplog.text
    with Workspace(german.path) as reopened:
        for work in (lambda: reopened.explain("adapted", "Esel"), lambda: reopened.retrain("adapted", name="again")):
            with pytest.raises(HatevizError, match="never starts a download"):
                work()
    assert len(hub) == 1


def test_a_folder_is_not_remembered(german, tmp_path):
    with pytest.raises(HatevizError, match="named each time"):
        german.vectors("de", str(tmp_path))
    assert german.vectors("de")["vectors"] == "wordllama"


def test_english_vectors_offer_no_german_rows_to_label_alike(german, hub):
    def offered():
        return similar.companions(german._scope("de", split="train"), [0], SILENT)[0]

    assert offered() == []
    german.vectors("de", "multilingual")
    assert offered()
