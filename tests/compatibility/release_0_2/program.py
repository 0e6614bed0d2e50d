"""What release 0.2 stored in this folder, and how it read that back. It is never run again to rebuild the files."""

import json
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import torch
from transformers import BertConfig, BertModel, BertTokenizer

import hateviz
from tests.compatibility.surface import promises
from tests.support import FILLER, TRIGGER, posts

HERE = Path(__file__).parent
CHECKPOINTS = ("ignoring", "on-encoder")
TEXTS = [f"river {TRIGGER} food", "a garden and a café", "@you #NewTag 😀 你好世界"]


def _tiny_encoder(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", TRIGGER, *FILLER]
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=32, **sizes)).save_pretrained(folder)
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    return folder


def _fill(workspace, encoder):
    rows = posts([("train", 90), ("dev", 30), ("test", 40)])
    plain, other = rows[["id", "text", "label", "split"]], rows.label.sample(frac=1, random_state=0).to_numpy()
    workspace.import_data("posts", plain[:150].assign(before=rows.topic + " talk"), label="label", context="before")
    workspace.append("posts", plain[150:].assign(before="nothing"), split="test")
    workspace.import_data(
        "voted", plain.drop(columns="label").assign(a=rows.label, b=rows.label, c=other), votes=list("abc")
    )
    workspace.import_data("sets", plain.assign(label=rows.topic + ";" + rows.kind), label_separator=";")
    workspace.guideline("posts", policy="A post is rude if it has the made-up word.")
    workspace.exclude("posts", "p3")
    workspace.mark("posts", shortcut=["river"], fair=[TRIGGER])
    workspace.relabel("voted", pd.DataFrame({"id": ["p1"], "label": ["rude"]}), annotator="d")
    workspace.train("posts", name="in-context", with_context=True, settings={"contrast": True})
    workspace.train("posts", name="ignoring", ignore=["river"])
    workspace.train("voted", name="soft", soft_labels=True)
    workspace.train("sets", name="of-sets")
    workspace.threshold("ignoring", name="strict", value=0.7)
    audited = [row["id"] for row in workspace.queue("posts", "test", "audit", run="ignoring", limit=25)]
    workspace.relabel("posts", plain[plain.id.isin(audited)][["id", "label"]], annotator="auditor")
    workspace.retrain("ignoring", name="adapted", adapt="test")
    workspace.train("posts", name="tuned", model="transformer", settings={"encoder": encoder, "learning_rate": 0.01})
    small = {"size": 3, "capsules": 3, "capsule_size": 3, "epochs": 2}
    workspace.train("posts", name="on-encoder", model="capsule", settings=small | {"vectors": "tuned"})


def said_by(model):
    return model.predict(TEXTS).filter(like="p_").to_dict("list")


def read_back(workspace):
    contents = workspace.list()
    datasets, runs = ([entry["name"] for entry in contents[kind]] for kind in ("datasets", "runs"))
    return {
        "rows": {name: workspace.rows(name).fillna("").astype(str).to_dict("list") for name in datasets},
        "guideline": workspace.guideline("posts")["guideline"],
        "marks": {kind: workspace.mark("posts")[kind] for kind in ("shortcut", "fair")},
        "alpha": workspace.agreement("voted")["alpha"],
        "audited": workspace.estimate("ignoring", "test")["n"],
        "stored": {run: workspace.evaluate(run, "dev")["confusion"] for run in runs},
        "fresh": {run: said_by(workspace.model(run)) for run in runs},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), hateviz.Workspace("workspace") as new:
        _fill(new, _tiny_encoder("./encoder"))
        for name in CHECKPOINTS:
            new.export_run(name, HERE / name)
        new.backup(HERE / "workspace.zip")
        (HERE / "read_back.json").write_text(json.dumps(read_back(new)) + "\n")
    (HERE / "surface.txt").write_text("\n".join(sorted(promises())) + "\n")
