"""How far deleting each method's top words lowers the probability, for the two paper models."""

import statistics
from functools import partial

from benchmarks.common import TITLES, publish, seconds, workspace_with
from hateviz.explain import methods
from hateviz.explain.global_explanation import LARGEST_COUPLING, RANDOM, measure_methods
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import open_scope
from hateviz.workspace.storage import Storage

COLUMNS = ("ig", "occlusion", "attention", "coupling", LARGEST_COUPLING, RANDOM)


def measure(name: str, recipe: str) -> list[str]:
    with workspace_with(name, shipped_runs=True) as workspace:
        run = f"{name}-{recipe}"
        if run not in [known["name"] for known in workspace.list()["runs"]]:
            workspace.train(name, name=run, model=recipe, settings={"epochs": 4, "adversarial": 0})
        scope = open_scope(Storage(workspace.path), run=run, split="dev")
        instances = [explanations.instance(scope, text) for text in scope.storage.texts(scope.data, scope.rows[::6])]
        available = methods.available(scope.predictor, scope.task.name)
        _, measured, _ = measure_methods(instances, available)
        texts = scope.storage.texts(scope.data, scope.rows[1:120:3])
        waits = [seconds(partial(explanations.explain, scope, text)) for text in texts]
    falls = {each.method: each.comprehensiveness for each in measured}
    ratio = falls[available[0]] / falls[RANDOM]
    return [
        TITLES[name],
        f"`{recipe}`",
        *(f"{falls[method]:.3f}" if method in falls else "" for method in COLUMNS),
        f"{ratio:.1f}x",
        f"{statistics.median(waits):.2f} s, {statistics.quantiles(waits, n=20)[-1]:.2f} s",
    ]


if __name__ == "__main__":
    rows = [measure(name, recipe) for name in ("hateval", "olid") for recipe in ("attention-lstm", "capsule")]
    publish(
        "faithfulness",
        [
            "Data",
            "Model",
            "Integrated gradients",
            "Occlusion",
            "Attention",
            "Coupling score",
            "Largest coupling",
            "Random",
            "Default over random",
            "Wait",
        ],
        rows,
    )
