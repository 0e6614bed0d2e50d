import json

import pytest
from sklearn.metrics import f1_score

import hateviz
from hateviz import HatevizError
from hateviz.formats.datasets.catalogue import CATALOGUE
from tests.support import ROOT, posts


@pytest.fixture
def topics(workspace):
    workspace.import_data("posts", posts(), label="topic")
    workspace.train("posts", name="base")
    return workspace


def test_an_exported_model_scores_what_its_card_says_after_a_merge_and_renames(topics, tmp_path):
    topics.merge_classes("posts", "food", "travel")
    topics.rename_class("posts", "sport", "food")
    topics.rename_task("posts", "topic", "theme")
    topics.threshold("base", name="moved", value=0.9, label="food")
    test = topics.rows("posts", split="test")
    for run in ("base", "moved"):
        topics.export_run(run, folder := tmp_path / run)
        model = hateviz.load_model(folder)
        assert model.tasks == {"theme": ["food", "travel"]}
        score = f1_score(test.theme, model.predict(test.text).label, average="macro")
        assert f"| theme | test | 80 | {score:.3f} |" in (folder / "README.md").read_text()
        topics.add_checkpoint(folder, dataset="posts", name=f"{run}-back")
        assert topics.evaluate(f"{run}-back", "test")["macro_f1"] == pytest.approx(score)


def test_an_export_keeps_the_mapping_that_the_model_came_with_and_names_its_training_data(trained, tmp_path):
    trained.import_data("other", posts([("test", 50)], 1).replace({"label": {"rude": "bad", "not-rude": "ok"}}))
    mapping = {"rude": "bad", "not-rude": "ok"}
    trained.export_run("base", tmp_path / "base")
    trained.add_checkpoint(tmp_path / "base", dataset="other", name="added", mapping=mapping)
    trained.apply("base", dataset="other", name="applied", mapping=mapping)
    rows = trained.rows("other")
    for run, origin in {"added": "trained elsewhere", "applied": "trained on another: posts"}.items():
        trained.export_run(run, tmp_path / run)
        assert hateviz.load_model(tmp_path / run).predict(rows.text).label.tolist() == rows.label.tolist()
        assert origin in (tmp_path / run / "README.md").read_text()


@pytest.mark.parametrize("spoiled", [{"targets": [0]}, {"targets": [0, 2]}, {"source": "other"}, {"task": 1}])
def test_outputs_that_do_not_fit_the_weights_are_refused(trained, tmp_path, spoiled):
    trained.export_run("base", tmp_path / "out")
    manifest = json.loads((file := tmp_path / "out" / "hateviz.json").read_text())
    manifest["outputs"][0] |= spoiled
    file.write_text(json.dumps(manifest))
    with pytest.raises(HatevizError, match="damaged"):
        hateviz.load_model(tmp_path / "out")


def test_the_shipped_hateval_cards_state_the_licence_as_a_new_card_would():
    cards = [card.read_text() for card in ROOT.glob("checkpoints/hateval-*/README.md")]
    assert "CC BY-NC 4.0" in CATALOGUE["hateval"].credit
    assert [CATALOGUE["hateval"].credit in card for card in cards] == [True, True]
