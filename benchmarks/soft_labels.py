"""Soft labels against hard ones. Name the recipes to run: `python -m benchmarks.soft_labels linear cnn transformer`.

Each finished pair of runs is kept in `soft_labels.json`, and is not run again until it is deleted there.
"""

import sys
from typing import Any

from benchmarks.common import Kept, publish, workspace_with
from hateviz.features.defaults import MULTILINGUAL_ENCODER

DATA = {"convabuse": ("ConvAbuse", "is_abuse"), "toldbr": ("ToLD-Br, insult", "insult")}
WAYS = {
    "`linear`": ("linear", {}),
    "`linear`, no class weights": ("linear", {"class_weights": "none"}),
    "`cnn`": ("cnn", {}),
    "`transformer`": ("transformer", {}),
}


def measure(dataset: str, recipe: str, settings: dict[str, Any]) -> list[str]:
    task = DATA[dataset][1]
    if (dataset, recipe) == ("toldbr", "transformer"):
        settings = settings | {"encoder": MULTILINGUAL_ENCODER, "epochs": 1}
    with workspace_with(dataset) as workspace:
        workspace.split(dataset, dev=0.1, test=0.2)
        for name in ("hard", "soft"):
            workspace.train(dataset, name=name, model=recipe, settings=settings, task=task, soft_labels=name == "soft")
        both = [workspace.evaluate(name, "test", task=task) for name in ("hard", "soft")]
        change = workspace.compare("hard", "soft", "test", task=task)
    return [
        *(f"{result['macro_f1']:.3f}" for result in both),
        "{:+.3f} ({:+.3f} to {:+.3f})".format(change["delta_macro_f1"], *change["ci"]),
        *(f"{result['soft_cross_entropy']:.3f}" for result in both),
    ]


def main(recipes: list[str]) -> None:
    kept, rows = Kept(__file__), []
    for dataset, (title, _) in DATA.items():
        for way, (recipe, settings) in WAYS.items():
            if recipe in recipes:
                kept(f"{dataset} {way}", measure, dataset, recipe, settings)
            rows.append([title, way, *kept.all().get(f"{dataset} {way}", ["not run"] * 5)])
    header = ["Macro-F1, hard", "Soft", "Change (95% interval)", "Cross-entropy, hard", "Soft"]
    publish("soft-labels", ["Data", "Recipe", *header], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["linear"])
