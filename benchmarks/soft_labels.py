"""Soft labels against hard ones. Name the recipes to run: `python -m benchmarks.soft_labels linear cnn transformer`.

Each finished pair of runs is kept in `soft_labels.json`, and is not run again until it is deleted there.
"""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.common import publish, workspace_with
from hateviz.features.defaults import MULTILINGUAL_ENCODER

RESULTS = Path(__file__).with_suffix(".json")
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
    results, rows = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}, []
    for dataset, (title, _) in DATA.items():
        for way, (recipe, settings) in WAYS.items():
            if (key := f"{dataset} {way}") not in results and recipe in recipes:
                results[key] = measure(dataset, recipe, settings)
                RESULTS.write_text(json.dumps(results, indent=2) + "\n")
            rows.append([title, way, *results.get(key, ["not run"] * 5)])
    header = ["Macro-F1, hard", "Soft", "Change (95% interval)", "Cross-entropy, hard", "Soft"]
    publish("soft-labels", ["Data", "Recipe", *header], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["linear"])
