"""The rows whose labels best teach a run a shifted split."""

import numpy as np

from hateviz.analysis.probes import at_most, one_of_each
from hateviz.models.adapt import adaptation
from hateviz.progress import Progress
from hateviz.schema import Bools, Floats, Ints
from hateviz.scoring import FLOOR
from hateviz.store import runs
from hateviz.workspace.predictions import stored_predictions
from hateviz.workspace.runs.adapting import as_logits, rows_for_adapting
from hateviz.workspace.runs.class_shares import expected_shares
from hateviz.workspace.runs.staleness import adaptation_labels
from hateviz.workspace.scope import Scope

_MOST_PICKED = 300
"""Past this many at once, the rest come at random: without answers in between, picking has little more to go on."""


def pick_for_repair(
    scope: Scope, candidates: Bools, count: int, encoder: str, seed: int, progress: Progress
) -> tuple[Ints, Floats]:
    storage, data, task, run = scope.storage, scope.data, scope.task.name, scope.require_run()
    candidates = candidates & scope.evaluated.any() & (scope.predictions.predicted >= 0)
    with storage.db.read() as tx:
        unadapted = runs.get_predictions(tx, data, run, runs.UNADAPTED)
    stored = stored_predictions(storage, data, run)
    scored = scope.predictions.predicted >= 0
    predictions = unadapted if unadapted.roles[scored].all() else stored
    labels = adaptation_labels(data, scope.split, task)
    keys = storage.copy_keys(data)
    source, target = rows_for_adapting(data, scope.split, np.flatnonzero((labels >= 0) & scored), seed, scored)
    both = np.r_[source, target]

    progress(0.0, "Comparing the splits")
    logits = {task: as_logits(predictions.probabilities[task][both] + FLOOR)}
    adapter = adaptation.Adaptation(storage.texts(data, both), logits, len(source), encoder)
    progress(0.6, "Picking rows")
    fresh = candidates[target] & one_of_each(keys[target]) & ~np.isin(keys[target], keys[labels >= 0])
    pool = at_most(np.flatnonzero(fresh), adaptation.MOST_CANDIDATES, seed)
    shares = expected_shares(data, task, data.current[task], predictions, (source, target), adapter).values
    picked, gains = adapter.pick(task, labels[target], shares, pool, min(count, _MOST_PICKED))
    unpicked = np.setdiff1d(np.flatnonzero(candidates), target[picked])
    rest = np.random.default_rng(seed).permutation(unpicked)[: count - len(picked)]
    return np.r_[target[picked], rest], np.r_[gains, np.zeros(len(rest))]
