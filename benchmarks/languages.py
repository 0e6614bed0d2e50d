"""German, Portuguese and Chinese: published scores beside ours. Finished rows are kept, so it can be resumed."""

import argparse

import pandas as pd

from benchmarks.common import Kept, data_folder, publish, workspace_with
from hateviz import Workspace
from hateviz.features.defaults import MULTILINGUAL_ENCODER

kept = Kept(__file__)
CORPORA = {
    "germeval": ("GermEval 2018, coarse", "0.768, the shared task's best system"),
    "toldbr": ("ToLD-Br, toxic or not", "0.76, BERT, on another split"),
    "cold": ("COLD", "0.824, the authors' RoBERTa"),
}
RECIPES = {"linear": {}, "transformer": {"encoder": MULTILINGUAL_ENCODER}}
MOST_ROWS = {"train": 8000, "dev": 600}
"""Of a larger corpus the encoder reads only so many rows, for one epoch. Its default would take hours on a laptop."""


def add_corpus(workspace: Workspace, name: str) -> None:
    """ToLD-Br has six labels and no splits. A tweet counts as toxic where any annotator gave it any of them."""
    if name != "toldbr":
        workspace.fetch(name, source=data_folder(name))
        return
    if (folder := data_folder(name)) is None:
        raise SystemExit("Set HATEVIZ_TEST_DATA to a folder that holds toldbr/ToLD-BR.csv.")
    votes = pd.read_csv(folder / "ToLD-BR.csv")
    rows = pd.DataFrame({"text": votes.pop("text"), "toxic": votes.any(axis=1).astype(int)})
    workspace.import_data(name, rows, label="toxic")
    workspace.split(name, dev=0.1, test=0.1)


def measure(name: str, recipe: str) -> dict[str, float]:
    with workspace_with() as workspace:
        add_corpus(workspace, name)
        task = next(iter(workspace.list()["datasets"][0]["tasks"]))
        settings, rows = RECIPES[recipe], workspace.rows(name).sample(frac=1, random_state=0)
        if recipe == "transformer" and (rows.split == "train").sum() > MOST_ROWS["train"]:
            is_kept = rows.groupby("split").cumcount() < rows.split.map(MOST_ROWS).fillna(len(rows))
            workspace.import_data(name := "part", rows.loc[is_kept, ["id", "split", "text", task]], label=task)
            settings = settings | {"epochs": 1}
        workspace.train(name, name="run", model=recipe, settings=settings, task=task)
        score = workspace.evaluate("run", "test", task=task)
    low, high = score["ci"]
    return {"n": score["n"], "macro_f1": round(score["macro_f1"], 4), "low": round(low, 4), "high": round(high, 4)}


def cell(key: str) -> str:
    return "{macro_f1:.3f} ({low:.3f} to {high:.3f})".format(**score) if (score := kept.all().get(key)) else "not run"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=RECIPES, default=list(RECIPES), help="Train only these recipes.")
    for recipe in parser.parse_args().only:
        for name in CORPORA:
            kept(f"{name} {recipe}", measure, name, recipe)
    rows = [[*described, *(cell(f"{name} {recipe}") for recipe in RECIPES)] for name, described in CORPORA.items()]
    publish("languages", ["Corpus", "Published", *(f"`{recipe}`" for recipe in RECIPES)], rows)


if __name__ == "__main__":
    main()
