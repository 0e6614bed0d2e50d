"""A run against the people who labelled: by how far they agreed, and beside one of them."""

from typing import NamedTuple

import numpy as np

from hateviz.analysis import agreement
from hateviz.errors import HatevizError, quoted
from hateviz.naming import option
from hateviz.results.scores import AgreementScore, HumanCeiling, VoteScores
from hateviz.schema import Bools, Floats
from hateviz.scoring import macro_f1, macro_f1_of
from hateviz.workspace import votes
from hateviz.workspace.scope import Scope


class AgainstVotes(NamedTuple):
    by_band: dict[str, AgreementScore]
    soft_cross_entropy: float | None
    ceiling: HumanCeiling | None
    ceiling_rows: Bools

    @property
    def as_result(self) -> VoteScores:
        bands, entropy = list(self.by_band.values()), self.soft_cross_entropy
        return {"by_agreement": bands, "soft_cross_entropy": entropy, "human_ceiling": self.ceiling}


def _measure(scope: Scope, original: bool) -> AgainstVotes | None:
    storage, data, task = scope.storage, scope.data, scope.task
    if not scope.has_predictions or not votes.has_votes(storage, data, task):
        return None
    cast = votes.as_imported(storage, data, task) if original else votes.votes_of(storage, data, task)
    if not (cast.several & scope.evaluated).any():
        return None
    labels, predicted = scope.imported if original else scope.labels, scope.predictions.predicted
    backing, by_band = cast.backing(labels), {}
    for name, in_band in cast.bands(labels).items():
        if (rows := in_band & scope.evaluated).any():
            by_band[name] = AgreementScore(
                agreement=round(float(backing[rows].mean()), 6),
                n=int(rows.sum()),
                macro_f1=macro_f1_of(labels[rows], predicted[rows], len(task.classes)),
                wrong=int((labels[rows] != predicted[rows]).sum()),
            )
    entropy, ceiling, voted = None, None, scope.evaluated & cast.counts.any(axis=1)
    if scope.require_run().provenance.has_probabilities:
        entropy = agreement.soft_cross_entropy(cast.counts[voted], scope.predictions.probabilities[voted])
    if (counted := scope.evaluated & cast.several & ~cast.has_shares).any():
        human, model = map(macro_f1, agreement.against_the_others(cast.counts[counted], predicted[counted]))
        ceiling = HumanCeiling(n=int(np.count_nonzero(counted)), annotator=float(human), run=float(model))
    return AgainstVotes(by_band, entropy, ceiling, counted)


def backing(scope: Scope, least: float | None) -> Floats:
    """The share of each row's votes that are for its label, or NaN. Refuses a `least` share that cannot be applied."""
    if least is not None and not 0 <= least <= 1:
        raise HatevizError(f"{option('agreement')} is a share from 0 to 1. Give 1 for the rows where everybody agreed.")
    if measure(scope):
        return votes.votes_of(scope.storage, scope.data, scope.task).backing(scope.labels)
    if least is not None:
        raise HatevizError(
            f"No scored row of {quoted(scope.split)} has several votes. Leave out {option('agreement')}."
        )
    return np.full(len(scope.data), np.nan)


def measure(scope: Scope, original: bool = False) -> AgainstVotes | None:
    """None where the run is judged on no row with several votes. `original` takes the labels and votes as imported."""
    run = scope.run and (scope.run.id, scope.run.revision)
    key = scope.data.id, scope.data.stamp, run, scope.task.name, scope.split, original
    return scope.storage.cached("against votes", key, lambda: _measure(scope, original), most=16)
