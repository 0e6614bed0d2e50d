"""Making runs, using them and taking them elsewhere."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import hateviz

from .doors import is_refusal, printed, run
from .inputs import BANNER, CALM_TEXT, CLASSES, GUESSES, POSTS, RUDE_TEXT, TOPICS, by_id, judged, posts_in, renamed
from .record import SURFACE, covers

SPORTS = {"food": "no", "sport": "yes", "travel": "no"}


def entry_of(program, name):
    return next(entry for entry in program.list()["runs"] if entry["name"] == name)


def accuracy(program, name, split, task="label"):
    rows = program.rows("posts", split=split, run=name, task=task)
    return (rows.predicted == rows[task]).mean()


def sport_or_not(program):
    """The dataset `other`, whose second task is the topic under other names."""
    table = renamed().assign(sporty=POSTS.topic.map(SPORTS)).drop(columns="topic")
    program.import_data("other", table, label=["label", "sporty"])


@covers("train")
def test_train(both, bert):
    assert accuracy(both, "base", "dev") > 0.9
    assert accuracy(both, "base", "dev", "topic") > 0.9

    result = both.train("posts", name="folded", model="svm", task="topic", cv=3, seed=7, settings={"c": 0.5})
    assert (result["run"], len(result["folds"])) == ("folded", 3)
    assert all(0.8 < score <= 1 for score in result["folds"])
    assert result["seconds"] >= 0
    entry = entry_of(both, "folded")
    assert (entry["recipe"], entry["seed"], entry["settings"]["c"]) == ("svm", 7, 0.5)
    assert both.workspace.model("folded").tasks == {"topic": TOPICS}

    adapting = {"task": "label", "adapt": "test", "use_imported": True}
    assert both.train("posts", name="encoded", vectors=str(bert), **adapting)["adapted_with"] == 120
    assert entry_of(both, "encoded")["adapted_to"] == "test"
    both.workspace.train("posts", name="usual", **adapting)
    assert (
        not both.workspace.model("usual").predict(RUDE_TEXT).equals(both.workspace.model("encoded").predict(RUDE_TEXT))
    )

    assert both.refuses("train", "posts", name="new", model="no-such-recipe")
    assert both.refuses("train", "posts", name="new", settings={"no_such_setting": 1})
    assert both.refuses("train", "posts", name="base")


@covers("retrain")
def test_retrain(both, bert):
    assert both.retrain("base", name="same")["labels_changed"] == 0
    flags = posts_in("train")[posts_in("train").text.str.contains(BANNER)][["id"]].assign(label="not-rude")
    both.relabel("posts", flags, annotator="ann")
    result = both.retrain("base", name="second")
    assert (result["run"], result["labels_changed"]) == ("second", len(flags))
    assert entry_of(both, "second")["parent"] == "base"
    assert accuracy(both, "second", "test") > 0.9

    result = both.retrain("second", name="adapted", adapt="dev", use_imported=True, vectors=str(bert))
    assert (result["adapted_with"], entry_of(both, "adapted")["adapted_to"]) == (60, "dev")

    both.train("posts", name="folded", model="majority", cv=2)
    assert len(both.retrain("folded", name="again")["folds"]) == 2
    assert both.refuses("retrain", "weak", name="new")


def test_adapting_uses_only_labels_given_since_the_import(both):
    both.relabel("posts", posts_in("test")[["id", "label"]].head(30), annotator="ann")
    assert both.retrain("base", name="adapted", adapt="test")["adapted_with"] == 30


@covers("recipes")
def test_recipes():
    assert set(SURFACE["recipes"]) <= {entry["recipe"] for entry in printed("recipes")}
    for recipe, settings in SURFACE["recipes"].items():
        listed = printed("recipes", recipe)
        assert set(settings) <= {entry["setting"] for entry in listed}
        assert all({"default", "meaning"} <= set(entry) for entry in listed)
    assert is_refusal(run("recipes", "no-such-recipe"))


@covers("HATEVIZ_DEVICE")
def test_a_network_trains_on_the_device_that_is_named(both, monkeypatch):
    network = {"model": "attention-lstm", "task": "label", "settings": {"size": 4, "epochs": 1}}
    monkeypatch.setenv("HATEVIZ_DEVICE", "no-such-device")
    assert both.refuses("train", "posts", name="network", **network)
    monkeypatch.setenv("HATEVIZ_DEVICE", "cpu")
    assert both.train("posts", name="network", **network)["run"] == "network"


@covers("import-predictions")
def test_import_predictions(both, tmp_path):
    for task in ("label", "topic"):
        expected, rows = judged("weak", "dev", task), both.rows("posts", split="dev", run="weak", task=task)
        assert by_id(rows, "predicted") == by_id(expected, "predicted")
        assert by_id(rows, "confidence") == pytest.approx(by_id(expected, "confidence"), abs=1e-4)

    for split in ("dev", "test"):
        backwards = judged("strong", split, "topic")[::-1]
        theirs = pd.DataFrame({"id": backwards.id, "topic": backwards.predicted.replace("food", "LABEL_0")})
        options = {"split": split, "task": "topic", "mapping": {"LABEL_0": "food"}}
        assert both.import_predictions("posts", theirs, name="by-id", **options)["run"] == "by-id"
    for split in ("dev", "test"):
        rows = both.rows("posts", split=split, run="by-id", task="topic")
        assert by_id(rows, "predicted") == by_id(judged("strong", split, "topic"), "predicted")

    expected = judged("weak", "dev")
    (file := tmp_path / "lines.txt").write_text("\n".join(expected.predicted) + "\n")
    both.import_predictions("posts", file, name="lines", split="dev")
    shares = GUESSES["weak"].filter(regex="id|label").rename(columns=lambda name: name.replace("p_label_", "p_"))
    both.import_predictions("posts", shares, name="shares")
    for name in ("lines", "shares"):
        assert list(both.rows("posts", split="dev", run=name).predicted) == list(expected.predicted)
    assert both.refuses("import_predictions", "no-such-dataset", file, name="new")


@covers("export-run", "add-checkpoint")
def test_a_checkpoint_leaves_and_comes_back(both):
    for folder in ("model", "second-copy"):
        assert both.export_run("base", folder).items() >= {"run": "base", "path": folder}.items()
    expected = both.workspace.model("base").predict(POSTS.text)
    for path in both.paths("model"):
        assert (path / "README.md").read_text(encoding="utf-8")
        pd.testing.assert_frame_equal(hateviz.load_model(path).predict(POSTS.text), expected, atol=1e-4)
    assert both.refuses("export_run", "base", "model")

    assert both.add_checkpoint("model", dataset="posts", name="back")["run"] == "back"
    assert list(both.rows("posts", run="back").predicted) == list(expected.label)
    sport_or_not(both)
    both.add_checkpoint("model", dataset="other", name="mapped", task="sporty", model_task="topic", mapping=SPORTS)
    rows = both.rows("other", run="mapped", task="sporty")
    assert list(rows.predicted == "yes") == list(expected.p_topic_sport > 0.5)


def test_a_hugging_face_classifier_says_what_it_says_by_itself(both, bert):
    from transformers import pipeline

    both.add_checkpoint(bert, dataset="posts", name="bert", mapping={"blue": "not-rude", "amber": "rude"})
    rows = both.rows("posts", split="dev", run="bert")
    own = pipeline("text-classification", str(bert), device="cpu")(list(rows.text), top_k=None)
    expected = [next(entry["score"] for entry in scores if entry["label"] == "amber") for scores in own]
    assert max(abs(share - 0.5) for share in expected) > 0.1, "a swapped mapping would pass"
    assert list(rows.confidence.where(rows.predicted == "rude", 1 - rows.confidence)) == pytest.approx(
        expected, abs=0.05
    )


@covers("apply")
def test_apply(both):
    sport_or_not(both)
    result = both.apply("base", dataset="other", name="there", task="sporty", model_task="topic", mapping=SPORTS)
    assert (result["run"], entry_of(both, "there")["dataset"]) == ("there", "other")
    expected = both.workspace.model("base").predict(POSTS.text).p_topic_sport > 0.5
    assert list(both.rows("other", run="there", task="sporty").predicted == "yes") == list(expected)
    assert both.refuses("apply", "weak", dataset="posts", name="new")


@covers("threshold")
def test_threshold(both):
    test, dev = judged("weak", "test"), judged("weak", "dev")
    for name, options in (("rude", {}), ("not-rude", {"label": "not-rude", "task": "label"})):
        result = both.threshold("weak", name=name, value=0.8, **options)
        assert (result["run"], result["threshold"]) == (name, 0.8)
        assert list(both.rows("posts", split="test", run=name).predicted == name) == list(test[name] >= 0.8)

    both.threshold("weak", name="no-food", value=0.999, label="food", task="topic")
    assert set(both.rows("posts", run="no-food", task="topic").predicted) == {"sport", "travel"}

    def on_dev(value):
        return f1_score(dev.truth == "rude", dev.rude >= value, average="macro")

    assert on_dev(both.threshold("weak", name="best")["threshold"]) >= max(on_dev(n / 20) for n in range(1, 20))
    assert both.refuses("threshold", "weak", name="new", value=1.5)


@covers("predict")
def test_predict(both, tmp_path):
    model = both.workspace.model("base")

    def check(file, ids, texts, **options):
        name = f"from-{file.name}.csv"
        assert both.predict("base", file, name, **options)["rows"] == len(texts)
        written, expected = both.read(name), model.predict(texts)
        assert ids is None or list(written.id) == ids
        assert list(written.label) == list(expected.label)
        for column in [*(f"p_label_{name}" for name in CLASSES), *(f"p_topic_{name}" for name in TOPICS)]:
            assert list(written[column].astype(float)) == pytest.approx(list(expected[column]), abs=1e-4)

    texts = [RUDE_TEXT, CALM_TEXT]
    table = pd.DataFrame({"id": ["x", "y"], "text": texts[::-1], "a": ["k1", "k2"], "b": texts})
    table.to_csv(file := tmp_path / "named.csv", index=False)
    check(file, ["k1", "k2"], texts, text="b", id="a", header=True)
    table[["id", "text"]].to_json(file := tmp_path / "lines.jsonl", orient="records", lines=True)
    check(file, ["x", "y"], texts[::-1])
    table[["id", "text"]].to_parquet(file := tmp_path / "table.parquet")
    check(file, ["x", "y"], texts[::-1])
    (file := tmp_path / "plain.txt").write_text("\n".join(texts) + "\n")
    check(file, None, texts)

    reading = {"encoding": "koi8-r", "delimiter": "|", "header": False, "id": "1", "text": "2"}
    for quoting, ids in ((True, ["да", "нет"]), (False, ['"да"', '"нет"'])):
        (file := tmp_path / f"{quoting}.csv").write_bytes(f'"да"|{RUDE_TEXT}\n"нет"|{CALM_TEXT}\n'.encode("koi8-r"))
        check(file, ids, texts, quoting=quoting, **reading)

    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        POSTS[["id", "text"]].head(3).to_excel(writer, sheet_name="first", index=False)
        table[["id", "text"]].to_excel(writer, sheet_name="second", index=False)
    check(book, ["x", "y"], texts[::-1], sheet="second")
    assert both.refuses("predict", "base", tmp_path / "missing.csv", "out.csv")


@covers("delete-run")
def test_delete_run(both):
    for name in ("base", "weak"):
        assert both.delete_run(name)["deleted"] == name
    assert [entry["name"] for entry in both.list()["runs"]] == ["strong"]
    assert both.refuses("delete_run", "weak")
