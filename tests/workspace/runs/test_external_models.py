import json
import shutil

import pandas as pd
import pytest

from hateviz import HatevizError
from hateviz.formats.tables import stream
from tests.support import TRIGGER, posts, read_csv


@pytest.fixture
def test_rows(workspace):
    workspace.import_data("posts", posts())
    return posts().query("split == 'test'")


@pytest.mark.parametrize("form", ["lines", "labels", "probabilities", "one probability"])
def test_predictions_in_any_form_score_the_same(workspace, test_rows, tmp_path, form):
    said = ["rude"] * 10 + list(test_rows.label[10:])
    rude = [0.9 if label == "rude" else 0.2 for label in said]
    columns = {
        "labels": {"label": said},
        "probabilities": {"not-rude": [1 - p for p in rude], "rude": rude},
        "one probability": {"p_rude": rude},
    }
    path = tmp_path / "said.csv"
    path.write_text(
        "\n".join(said)
        if form == "lines"
        else pd.DataFrame({"id": test_rows.id, **columns[form]})[::-1].to_csv(index=False)
    )
    workspace.import_predictions("posts", path, split="test", name="theirs")
    assert {row["id"] for row in workspace.errors("theirs", "test")} == set(test_rows[:10].query("label != 'rude'").id)
    with pytest.raises(HatevizError, match="needs its model"):
        workspace.explain("theirs", "text")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rows: rows[1:], "no prediction for"),
        (lambda rows: pd.concat([rows, rows[:1]]), "repeats"),
        (lambda rows: rows.assign(id=rows.id + "x"), "no row"),
        (lambda rows: rows[1:].drop(columns="id"), "79 predictions"),
        (lambda rows: rows.assign(label="spam"), "--map"),
    ],
)
def test_bad_predictions_are_refused(workspace, test_rows, spoil, cause):
    with pytest.raises(HatevizError, match=cause):
        workspace.import_predictions("posts", spoil(test_rows[["id", "label"]]), split="test", name="theirs")
    assert workspace.list()["runs"] == []


@pytest.fixture
def two_tasks(workspace):
    """Both have the same classes, so labels for one would fit the other."""
    frame = pd.DataFrame({"id": list("ab"), "text": list("xy"), "label": [0, 1], "angry": [1, 0]})
    workspace.import_data("two", frame, label=["label", "angry"])
    return frame


@pytest.mark.parametrize("said", ["1\n1\n", "a,1\nb,1\n", "id,label,pred\na,0,1\nb,1,1\n", "label,p_1\n0,.9\n1,.9\n"])
def test_predictions_for_one_task_never_count_for_another(workspace, two_tasks, tmp_path, said):
    (tmp_path / "said.csv").write_text(said)
    workspace.import_predictions("two", tmp_path / "said.csv", name="r", task="angry")
    assert workspace.evaluate("r", "train", task="angry")["confusion"] == [[0, 1], [0, 1]]
    with pytest.raises(HatevizError):
        workspace.evaluate("r", "train", task="label")


def test_a_label_column_that_two_tasks_could_claim_is_refused(workspace, two_tasks):
    said = two_tasks[["id"]].assign(label=1)
    with pytest.raises(HatevizError, match="could be for the task 'angry' or 'label'"):
        workspace.import_predictions("two", said, name="r", task="angry")
    with pytest.raises(HatevizError, match="could be for the task 'angry' or 'label'"):
        workspace.relabel("two", said, task="angry")
    workspace.relabel("two", said)
    assert workspace.rows("two")[["label", "angry"]].to_numpy().tolist() == [["1", "1"], ["1", "0"]]


def test_hateval_task_b_counts_every_row_and_emr_needs_all_three(workspace):
    truth = pd.DataFrame(
        {"id": list("abcd"), "text": list("wxyz"), "HS": [1, 1, 0, 0], "TR": [1, 0, 0, 0], "AG": [1, 0, 0, 0]}
    )
    workspace.import_data("h", truth, split="test")
    workspace.import_predictions(
        "h", truth.assign(HS=[1, 1, 1, 0], TR=[1, 0, 1, 1], AG=[0, 0, 0, 0]), split="test", name="r"
    )
    found = workspace.evaluate("r", "test")
    assert found["tasks"] == pytest.approx({"HS": (4 / 5 + 2 / 3) / 2, "TR": (2 / 3 + 4 / 5) / 2, "AG": 3 / 7})
    assert found["emr"] == 0.5
    assert workspace.evaluate("r", "test", task="TR")["n"] == 4


def test_olid_levels_are_scored_only_where_they_apply(workspace):
    truth = pd.DataFrame(
        {
            "id": list("abc"),
            "tweet": list("xyz"),
            "subtask_a": ["OFF", "OFF", "NOT"],
            "subtask_b": ["TIN", "UNT", "NULL"],
        }
    )
    workspace.import_data("o", truth, split="test")
    workspace.import_predictions(
        "o", truth.assign(subtask_a="NOT", subtask_b=["TIN", "UNT", "TIN"]), split="test", name="r"
    )
    found = workspace.evaluate("r", "test", task="subtask_b")
    assert (found["n"], found["macro_f1"]) == (2, 1)


def test_an_exported_run_keeps_its_scores_and_its_marks(trained, tmp_path):
    trained.export_run("base", tmp_path / "out")
    trained.add_checkpoint(tmp_path / "out", dataset="posts", name="back")
    assert trained.evaluate("back", "test")["confusion"] == trained.evaluate("base", "test")["confusion"]
    assert "fitted on" in trained.evaluate("back", "train")["warnings"][0]


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("weights.safetensors", lambda data: data[:-9], "damaged"),
        ("hateviz.json", lambda data: data[:40], "damaged"),
        ("hateviz.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 99'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(trained, tmp_path, file, spoil, cause):
    trained.export_run("base", tmp_path / "out")
    (tmp_path / "out" / file).write_bytes(spoil((tmp_path / "out" / file).read_bytes()))
    with pytest.raises(HatevizError, match=cause):
        trained.add_checkpoint(tmp_path / "out", dataset="posts", name="back")
    assert len(list((trained.path / "checkpoints").iterdir())) == 1


def test_a_hugging_face_classifier_is_mapped_and_its_code_is_never_run(trained, tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "theirs")
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"auto_map": {"AutoModelForSequenceClassification": "custom.Model"}})
    )
    with pytest.raises(HatevizError, match="--map"):
        trained.add_checkpoint(folder, dataset="posts", name="bert")
    with pytest.raises(HatevizError, match="the model's class comes first"):
        trained.add_checkpoint(folder, dataset="posts", name="bert", mapping={"not-rude": "fine", "rude": "toxic"})
    trained.add_checkpoint(folder, dataset="posts", name="bert", mapping={"fine": "not-rude", "toxic": "rude"})
    assert not (tmp_path / "ran").exists()

    from transformers import pipeline

    [expected] = pipeline("text-classification", str(tiny_bert), top_k=None)([f"river {TRIGGER}"])
    shutil.rmtree(folder)
    found = trained.explain("bert", f"river {TRIGGER}").to_dict()
    assert found["probabilities"]["rude"] == pytest.approx(
        next(e["score"] for e in expected if e["label"] == "toxic"), abs=1e-5
    )
    assert [token["text"] for token in found["tokens"]] == ["river", TRIGGER]


def test_a_run_applies_to_another_dataset_and_to_later_rows(trained):
    trained.import_data("other", posts([("test", 50)], seed=1).replace({"label": {"rude": "bad", "not-rude": "ok"}}))
    trained.apply("base", dataset="other", name="there", mapping={"rude": "bad", "not-rude": "ok"})
    assert trained.evaluate("there", "test")["accuracy"] == 1
    trained.import_data("posts", posts([("later", 30)], seed=2).drop(columns="id"))
    assert trained.evaluate("base", "later")["accuracy"] == 1


def test_a_moved_threshold_is_kept_in_the_predictions_and_the_model(trained):
    trained.threshold("base", name="strict", value=0.8)
    before, after = (trained.rows("posts", split="test", run=run) for run in ("base", "strict"))
    expected = (before.predicted == "rude") & (before.confidence >= 0.8)
    assert 0 < expected.sum() < (before.predicted == "rude").sum()
    assert (after.predicted == "rude").equals(expected)
    assert trained.model("strict").predict(after.text).label.tolist() == after.predicted.tolist()


@pytest.mark.parametrize("suffix", ["csv", "spaced.csv", "tsv", "jsonl", "parquet", "txt"])
def test_a_streamed_file_is_predicted_like_a_small_one(trained, tmp_path, monkeypatch, suffix):
    frame, source = posts([("x", 400)]), tmp_path / f"in.{suffix}"
    if suffix == "txt":
        source.write_text("\n".join(frame.text) + "\n")
    elif suffix == "spaced.csv":
        source.write_text("id, text\n" + "".join(f'{n}, "{text}, so"\n' for n, text in enumerate(frame.text)))
    else:
        trained.import_data("input", frame.assign(text=frame.text + ', "so"\nthere'))
        trained.export("input", source)
    trained.predict("base", source, tmp_path / "whole.csv")
    monkeypatch.setattr(stream, "_HEAD_BYTES", 3000)
    monkeypatch.setattr(stream, "_BATCH", 70)
    assert trained.predict("base", source, tmp_path / "streamed.csv") == {"rows": 400}
    assert read_csv(tmp_path / "streamed.csv") == read_csv(tmp_path / "whole.csv")
    assert [row["label"] for row in read_csv(tmp_path / "whole.csv")] == frame.label.tolist()
