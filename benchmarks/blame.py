"""Whether the rows that `blame` names did cause a mistake: they are taken out, and the model is trained again."""

import statistics
import time
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from benchmarks.common import TITLES, Kept, publish, workspace_with
from hateviz import Workspace
from hateviz.explain.blame import Neighbours
from hateviz.features.sentence_vectors import open_encoder
from hateviz.models.protocol import Examples
from hateviz.models.recipes.linear import _WarmStart
from hateviz.progress import SILENT
from hateviz.schema import Floats, Ints
from hateviz.workspace.scope import Scope, open_scope

REMOVED, MISTAKES = 10, 48
NETWORK_ROWS, GROUPS = 2000, 4
NETWORK = {"size": 48, "epochs": 5, "stop_on": "never", "adversarial": 0, "averaging": 1, "learning_rate": 0.005}
NETWORK |= {"max_tokens": 40, "bfloat16": False}
WAYS = ("blame", "words", "vectors")

LogOdds = Callable[[Ints], Floats]
"""Of the second class on every test row, once these training rows are left out."""


def _retraining(scope: Scope, train: list[str], labels: Ints, test: list[str]) -> LogOdds:
    """The vocabulary, the seed and the batches stay, so that only the missing rows make a difference."""
    model, task = scope.predictor.model, scope.task.name
    if scope.run.provenance.recipe == "linear":
        features, of_test = model._features.transform(train), model._features.transform(test)

    def log_odds(left_out: Ints) -> Floats:
        kept = np.where(np.isin(np.arange(len(labels)), left_out), -1, labels)
        if scope.run.provenance.recipe == "linear":
            targets = (kept[:, None] == np.arange(2)) * 1.0
            weights = np.diff(model._fit_task(features, targets, 0, _WarmStart(model._weights[task], 3e-6)))[:, 0]
            return of_test @ weights[:-1] + weights[-1]
        anew, examples = type(model)(model.tasks, model.settings), Examples(train, {task: kept})
        anew.learn(examples, examples.take(np.arange(0)), 0, SILENT)
        return np.diff(anew.logits(test)[task])[:, 0]

    return log_odds


def _prepared(workspace: Workspace, name: str, recipe: str) -> Scope:
    rows = workspace.rows(name).iloc[:, :4].set_axis(["id", "split", "text", "label"], axis=1)
    if recipe != "linear":
        rows = rows.sample(frac=1, random_state=0).groupby("split").head(NETWORK_ROWS).sort_index()
    workspace.import_data("d", rows)
    workspace.train("d", name="run", model=recipe, settings=None if recipe == "linear" else NETWORK)
    return open_scope(workspace._storage, run="run", split="test")


def measure(name: str, recipe: str) -> dict[str, list[float]]:
    with workspace_with(name) as workspace:
        scope = _prepared(workspace, name, recipe)
        storage, data, rows = scope.storage, scope.data, scope.data.rows("train")
        train, test, labels = storage.texts(data, rows), storage.texts(data, scope.rows), scope.labels[rows]
        place = {row_id: index for index, row_id in enumerate(storage.ids(data, rows))}
        said, random = scope.predictions.predicted[scope.rows], np.random.default_rng(0)
        wrong = random.choice(np.flatnonzero(scope.wrong[scope.rows]), MISTAKES, replace=False)
        words, encoder = Neighbours(train), open_encoder("wordllama")
        vectors, picks, seconds = encoder.encode(train), {way: [] for way in WAYS}, []
        for at, row_id in zip(wrong, storage.ids(data, scope.rows[wrong]), strict=True):
            start = time.process_time()
            picks["blame"].append([place[row["id"]] for row in workspace.blame("run", row_id, limit=REMOVED)])
            seconds.append(time.process_time() - start)
            picks["words"].append(np.argsort(-words.cosines(test[at], labels, said[at]))[:REMOVED])
            cosines = vectors @ encoder.encode([test[at]])[0]
            picks["vectors"].append(np.argsort(-np.where(labels == said[at], cosines, -1))[:REMOVED])
        log_odds = _retraining(scope, train, labels, test)
    before, signs, falls = log_odds(np.arange(0)), 2 * said[wrong] - 1, {way: np.zeros(MISTAKES) for way in WAYS}
    groups, order = MISTAKES if recipe == "linear" else GROUPS, np.argsort(signs, kind="stable")
    for way in WAYS:
        for group in (order[first::groups] for first in range(groups)):
            after = log_odds(np.concatenate([picks[way][index] for index in group]))
            if recipe != "linear":  # a group's rows together move every text, which is no one mistake's doing
                after -= (after - before).mean()
            falls[way][group] = signs[group] * (expit(before) - expit(after))[wrong[group]]
    return {way: each.round(4).tolist() for way, each in falls.items()} | {"seconds": np.round(seconds, 3).tolist()}


def line(case: str, measured: dict[str, list[float]]) -> list[str]:
    name, recipe = case.split()
    falls = np.array([measured[way] for way in WAYS])
    draws = falls[:, np.random.default_rng(0).integers(MISTAKES, size=(2000, MISTAKES))].mean(axis=2)
    means, best = falls.mean(axis=1), 1 + falls[1:].mean(axis=1).argmax()
    low, high = np.quantile(draws[0] / draws[best], [0.025, 0.975])
    first, *later = measured["seconds"]
    ratio, wait = (
        f"{means[0] / means[best]:.2f}x ({low:.2f} to {high:.2f})",
        f"{first:.1f} s, {statistics.median(later):.2f} s",
    )
    return [TITLES[name], f"`{recipe}`", *(f"{mean:.3f}" for mean in means), ratio, wait]


if __name__ == "__main__":
    kept = Kept(__file__)
    cases = [f"{name} {recipe}" for recipe in ("linear", "attention-lstm") for name in TITLES]
    results = {case: kept(case, measure, *case.split()) for case in cases}
    header = [
        "Data",
        "Model",
        "`blame`",
        "Neighbours by words",
        "By sentence vectors",
        "Over the better",
        "First, later",
    ]
    publish("blame", header, [line(case, results[case]) for case in cases])
