"""What came before a text: in training, predicting, explaining, finding copies and erasing."""

import numpy as np
import pandas as pd
import pytest

from hateviz import HatevizError, load_model
from hateviz.models.checkpoint import read_checkpoint
from hateviz.text.context import in_context, words_of
from tests.corpora import conversations, import_conversations


@pytest.fixture
def rows(workspace):
    rows = import_conversations(workspace)
    workspace.train("d", name="r", with_context=True)
    return rows[rows.split == "test"]


def test_only_a_run_with_context_learns_what_the_context_alone_tells(workspace, rows):
    workspace.train("d", name="alone")
    workspace.retrain("r", name="again")
    workspace.retrain("r", name="adapted", adapt="test")
    scores = {run: workspace.evaluate(run, "test")["accuracy"] for run in ("r", "again", "adapted", "alone")}
    assert scores.pop("alone") < 0.7 < 0.85 < min(scores.values())
    assert workspace.explain("adapted", "river", context="zorblax").to_dict()["context"][0][0]["score"] > 0
    mistake = workspace.errors("alone", "test")[0]
    assert mistake["context"][-1] == rows.set_index("id").previous[mistake["id"]]


def test_other_recipes_and_data_without_context_are_refused(workspace, rows):
    with pytest.raises(HatevizError, match="only linear and transformer"):
        workspace.train("d", name="s", model="svm", with_context=True)
    workspace.import_data("plain", conversations(), text="reply", label="label")
    with pytest.raises(HatevizError, match="No training row of 'plain' has context"):
        workspace.train("plain", name="s", with_context=True)
    workspace.apply("r", dataset="plain", name="moved")
    assert "this dataset has none" in workspace.evaluate("moved", "test")["warnings"][0]


def test_a_file_and_an_exported_model_get_the_stored_predictions(workspace, rows, tmp_path, caplog):
    stored = workspace.rows("d", split="test", run="r")
    rows.to_csv(source := tmp_path / "new.csv", index=False)
    out = tmp_path / "out.csv"
    assert workspace.predict("r", source, out) == {"rows": len(rows)}
    from_file = pd.read_csv(out)
    assert from_file[["p_fine", "p_rude"]].max(axis=1).tolist() == pytest.approx(stored.confidence.tolist(), abs=1e-5)

    rows.rename(columns={"opener": "a", "previous": "b"}).to_csv(source, index=False)
    assert "found none" in workspace.predict("r", source, out)["warnings"][0]
    workspace.predict("r", source, out, context=["a", "b"])
    assert pd.read_csv(out).equals(from_file)

    workspace.export_run("r", tmp_path / "model")
    model = load_model(tmp_path / "model")
    predicted = model.predict(rows.reply, context=rows[["opener", "previous"]].to_numpy())
    assert model.reads_context
    assert predicted.p_rude.tolist() == pytest.approx(from_file.p_rude.tolist())
    model.predict(["river"])
    assert "was given none" in caplog.text
    with pytest.raises(HatevizError, match="2 texts, and context for 1"):
        model.predict(["river", "table"], context=[["zorblax"]])

    workspace.train("d", name="alone")
    with pytest.raises(HatevizError, match="trained on texts alone"):
        workspace.predict("alone", source, out, text="reply", context="b")


def test_contributions_cover_the_context_and_add_up(workspace, rows):
    def explained(text, context):
        return workspace.explain("r", text, context=context, label="rude").to_dict()

    def log_odds(result):
        return np.log(result["probabilities"]["rude"] / result["probabilities"]["fine"])

    context = ["river &amp; table", "the zorblax garden"]
    result = explained("coffee zorblax", context)
    assert [token["text"] for token in result["tokens"]] == ["coffee", "zorblax"]
    for turn, tokens in zip(context, result["context"], strict=True):
        assert [turn[token["start"] : token["end"]] for token in tokens] == turn.split()
    for method in result["methods"].values():
        every = [*method["tokens"], *method["context"][0], *method["context"][1]]
        assert max(every, key=lambda token: token["score"]) is method["context"][1][1]
    total = sum(token["score"] for tokens in [result["tokens"], *result["context"]] for token in tokens)
    assert total == pytest.approx(log_odds(result) - log_odds(explained("", [])), abs=1e-4)
    terms = workspace.drivers("r", "test")["drivers"][-1]["terms"]
    assert next(term["term"] for term in terms if term["kind"] == "context") == "zorblax"


def test_a_transformer_reads_the_text_first_and_then_the_latest_turns(workspace, tiny_bert, tmp_path):
    from transformers import AutoTokenizer

    import_conversations(workspace)
    settings = {"encoder": str(tiny_bert), "max_tokens": 18, "epochs": 12, "learning_rate": 0.01}
    workspace.train("d", name="t", model="transformer", settings=settings, with_context=True)
    assert workspace.evaluate("t", "test")["accuracy"] > 0.9
    context = ["river " * 20, "garden zorblax table"]
    result = workspace.explain("t", "coffee ticket", context=context, label="rude").to_dict()
    old, latest = result["context"]
    assert all(token["read"] for token in [*result["tokens"], *latest, old[0]])
    assert not old[-1]["read"]

    workspace.export_run("t", tmp_path / "model")
    model, whole = read_checkpoint(tmp_path / "model").model, in_context("coffee ticket", ["river", "zorblax table"])
    tokens = AutoTokenizer.from_pretrained(tiny_bert).convert_ids_to_tokens(model.token_ids([whole])[0])
    owned = [
        (token, words_of(whole)[n].text) for token, n in zip(tokens, model.trace(whole).owners, strict=True) if n >= 0
    ]
    assert [token for token, _ in owned] == ["coffee", "ticket", "zor", "##blax", "table", "river"]
    assert [word for _, word in owned] == ["coffee", "ticket", "zorblax", "zorblax", "table", "river"]


def test_a_copy_needs_the_same_context(workspace):
    rows = conversations()
    rows.loc[:3, "reply"] = [" ".join(f"w{row}x{n}" for n in range(12)) for row in range(4)]
    twins = rows[:4].assign(id=["same", "elsewhere", "near", "near-elsewhere"], split="test")
    twins.loc[0, "previous"] = twins.previous[0].upper()
    twins.loc[[1, 3], "previous"] = "quite another conversation"
    twins.loc[[2, 3], "reply"] += " indeed"
    import_conversations(workspace, pd.concat([rows, twins]))
    workspace.exclude_copies("d", target="test")
    assert workspace.rows("d").query("excluded").id.tolist() == ["p0", "p2"]


def test_purging_and_exporting_without_text_take_the_context_too(workspace, tmp_path):
    rows = conversations().assign(thread=lambda rows: "Re: " + rows.previous)
    rows.loc[1, ["opener", "previous", "thread"]] = (
        "quokka",
        "a wombat that nobody may read",
        "a wombat that nobody may read!",
    )
    rows.loc[2, "previous"] = rows.reply[1]
    import_conversations(workspace, rows)
    workspace.export("d", tmp_path / "bare.csv", text=False)
    assert list(pd.read_csv(tmp_path / "bare.csv")) == ["id", "label", "split"]

    workspace.purge("d", ["p1"])
    stored = b"".join(path.read_bytes() for path in workspace.path.rglob("*") if path.is_file())
    assert not [secret for secret in ("quokka", "wombat", rows.reply[1]) if secret.encode() in stored]
    assert workspace.rows("d").context[:3].tolist() == [[rows.previous[0]], [], [rows.opener[2]]]
