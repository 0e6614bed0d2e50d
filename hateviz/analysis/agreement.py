"""How far annotators agree. Shares of an unknown number of votes say nothing of that, so callers leave them out."""

import numpy as np

from hateviz.results.labels import AnnotatorPair, AnnotatorScore, Departure
from hateviz.schema import Floats, Ints
from hateviz.votes import Votes

MOST_PAIRED = 100
"""Of a larger crowd, only this many are compared in pairs."""
_MOST_DEPARTURES = 3


def _beyond_chance(observed: float, expected: float) -> float | None:
    """Undefined where everybody always gave the same class."""
    return float(1 - observed / expected) if expected > 1e-12 else None


def alpha(counts: Floats) -> float | None:
    """Krippendorff's, for nominal classes, from the votes of each row for each class."""
    counts = counts[counts.sum(axis=1) > 1]
    if not len(counts):
        return None
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    observed = ((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)).sum()
    return _beyond_chance(observed, (totals.sum() ** 2 - (totals**2).sum()) / (totals.sum() - 1))


def pairwise(votes: Votes, classes: int) -> list[AnnotatorPair]:
    """Cohen's kappa for every two people who share a row, among those with the most votes."""
    named = votes.take(votes.annotators >= 0)
    if not len(named):
        return []
    from scipy import sparse  # slow to import

    busiest = np.argsort(-np.bincount(named.annotators), kind="stable")[:MOST_PAIRED]
    people, shape = sorted(busiest, key=votes.names.__getitem__), (named.rows.max() + 1, len(votes.names))

    def who_gave(some: Votes) -> sparse.csc_matrix:
        return sparse.csc_matrix((some.weights, (some.rows, some.annotators)), shape)[:, people]

    answered = who_gave(named)
    shared = (answered.T @ answered).toarray()
    same, by_chance = np.zeros_like(shared), np.zeros_like(shared)
    for label in range(classes):
        gave = who_gave(named.take(named.labels == label))
        on_shared_rows = (gave.T @ answered).toarray()
        same += (gave.T @ gave).toarray()
        by_chance += on_shared_rows * on_shared_rows.T

    def pair(a: int, b: int) -> AnnotatorPair:
        n, agreement = int(shared[a, b]), float(same[a, b] / shared[a, b])
        kappa = _beyond_chance(1 - agreement, 1 - by_chance[a, b] / n**2)
        first, second = votes.names[people[a]], votes.names[people[b]]
        return AnnotatorPair(first=first, second=second, n=n, agreement=agreement, kappa=kappa)

    return [pair(a, b) for a, b in np.argwhere(np.triu(shared, 1))]


def _of_the_others(votes: Votes, counts: Floats) -> Floats:
    """For each vote, its row's counts without it."""
    others: Floats = counts[votes.rows]
    others[np.arange(len(votes)), votes.labels] -= 1
    return others


def outvoted_by(votes: Votes, counts: Floats) -> Ints:
    """For each vote, the class that more than half of its row's other votes gave instead; otherwise -1."""
    others = _of_the_others(votes, counts)
    leaders = others.argmax(axis=1)
    return np.where((2 * others.max(axis=1) > others.sum(axis=1)) & (leaders != votes.labels), leaders, -1)


def by_annotator(votes: Votes, counts: Floats, classes: tuple[str, ...], harmless: int) -> list[AnnotatorScore]:
    """Each person against the others on the same rows, so that it does not matter which rows they were given."""
    named, people = votes.take(votes.annotators >= 0), len(votes.names)
    paired = named.take(counts.sum(axis=1)[named.rows] > 1)
    others = _of_the_others(paired, counts)
    others /= others.sum(axis=1, keepdims=True)
    agreeing, stricter = (
        others[np.arange(len(paired)), paired.labels],
        others[:, harmless] - (paired.labels == harmless),
    )
    n, shared = np.bincount(named.annotators, minlength=people), np.bincount(paired.annotators, minlength=people)
    agreement, strictness = (np.bincount(paired.annotators, values, people) for values in (agreeing, stricter))

    instead, departures = outvoted_by(paired, counts), [list[Departure]() for _ in range(people)]
    shape, outvoted = (people, len(classes), len(classes)), paired.take(instead >= 0)
    cells = np.ravel_multi_index((outvoted.annotators, outvoted.labels, instead[instead >= 0]), shape)
    for cell, times in sorted(zip(*np.unique(cells, return_counts=True), strict=True), key=lambda entry: -entry[1]):
        who, said, theirs = np.unravel_index(cell, shape)
        departures[who].append(Departure(said=classes[said], others=classes[theirs], n=int(times)))

    def score(who: int) -> AnnotatorScore:
        return AnnotatorScore(
            name=votes.names[who],
            n=int(n[who]),
            shared=int(shared[who]),
            agreement=float(agreement[who] / shared[who]) if shared[who] else None,
            strictness=float(strictness[who] / shared[who]) if shared[who] else None,
            outvoted=sum(departure["n"] for departure in departures[who]),
            departures=departures[who][:_MOST_DEPARTURES],
        )

    return [score(who) for who in sorted(np.flatnonzero(n).tolist(), key=votes.names.__getitem__)]


def against_the_others(counts: Floats, predicted: Ints) -> tuple[Floats, Floats]:
    """Two confusion matrices: of one annotator, and of the model, against the majority of the remaining annotators.

    Every row needs two votes or more. Each vote is set aside in turn, and each row weighs 1. Where the rest tie, the
    weight is divided: leaving such rows out would keep only the dissenter's turn of a 2 to 1 vote.
    """
    classes, votes = counts.shape[1], Votes.counted(counts)
    others = _of_the_others(votes, counts)
    leaders = others == others.max(axis=1, keepdims=True)
    truth = leaders * (votes.weights / counts.sum(axis=1)[votes.rows] / leaders.sum(axis=1))[:, None]
    human, model = (
        np.array([np.bincount(said, weights, classes) for weights in truth.T], dtype=np.float64)
        for said in (votes.labels, predicted[votes.rows])
    )
    return human, model


def soft_cross_entropy(counts: Floats, probabilities: Floats) -> float:
    """The mean over the rows, in nats. A class that got votes and no probability costs as much as one in 10^12."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    return float(-(shares * np.log(np.maximum(probabilities.astype(np.float64), 1e-12))).sum(axis=1).mean())


def weighed_by_votes(wrong: Floats, labels: Ints, counts: Floats) -> Floats:
    """Each label's chance of being wrong, moved by its votes. The chances still add up to as much.

    The votes' evidence is the chance that a large crowd would prefer the label's strongest rival, from a flat prior.
    A label without votes counts as one vote for itself.
    """
    from scipy.optimize import brentq  # slow to import
    from scipy.special import betainc, expit, logit

    is_label = np.eye(counts.shape[1], dtype=bool)[labels]
    backing = np.where(counts.any(axis=1), counts[is_label], 1)
    evidence = betainc(backing + 1, np.where(is_label, 0, counts).max(axis=1) + 1, 0.5)
    odds = logit(wrong.clip(1e-9, 1 - 1e-9)) + logit(evidence.clip(1e-3, 1 - 1e-3))
    total = wrong.clip(1e-9, 1 - 1e-9).sum()
    moved: Floats = expit(odds + brentq(lambda shift: expit(odds + shift).sum() - total, -10, 10))
    return moved
