"""Did the texts change?"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_auc_score

from hateviz.analysis.probes import cross_fitted
from hateviz.analysis.shift.sides import SOURCE, TARGET, Sample
from hateviz.schema import Bools, Floats, Ints

_TERMS_SHOWN = 15
_LENGTH_BINS = 15
_STRATA = 12
_MORE_THAN_SHARES = 0.65
"""Other class shares seldom give this AUC. Above it, a few labels need only agree that the texts changed."""


@dataclass(frozen=True)
class Marker:
    """A term by which the classifier knows a split, with the share of each split's rows that have it."""

    term: str
    source_share: float
    target_share: float


@dataclass(frozen=True)
class Measure:
    name: str
    source: float
    target: float


@dataclass(frozen=True)
class TextChange:
    auc: float
    auc_ci: tuple[float, float]
    auc_within_classes: float
    """What is left once class shares are set aside; the same as `auc` without labels."""
    changed: bool
    differ: bool
    """Beyond chance within the classes, if only a little."""
    source_markers: list[Marker]
    target_markers: list[Marker]
    measures: list[Measure]
    shared_vocabulary: float
    length_edges: list[int]
    source_lengths: list[float]
    target_lengths: list[float]


def _auc(is_target: Bools, scores: Floats) -> tuple[float, float]:
    """With its standard error, by the bound that holds whatever the scores' distribution."""
    sizes = int(is_target.sum()), int((~is_target).sum())
    if not min(sizes):
        return 0.5, 0.5
    return float(roc_auc_score(is_target, scores)), float(np.sqrt((sum(sizes) + 1) / (12 * sizes[0] * sizes[1])))


def _within_classes(sample: Sample, used: Bools, scores: Floats) -> tuple[float, float] | None:
    classes = (used & (sample.labels == label) for label in np.unique(sample.labels[sample.labels >= 0]))
    values, errors = np.array([_auc(sample.side[rows] == TARGET, scores[rows]) for rows in classes]).reshape(-1, 2).T
    weights = np.where(errors < 0.5, errors**-2, 0)
    return (float(values @ weights / weights.sum()), float(weights.sum() ** -0.5)) if weights.sum() else None


def measure_texts(sample: Sample, labelled: bool, seed: int) -> tuple[TextChange, Floats]:
    """Also gives each row's novelty: the log-odds that it is of the target."""
    used = (sample.side <= TARGET) & sample.is_first
    sides = np.where(used, sample.side, -1)
    sizes = np.bincount(sides[used], minlength=2)
    balance = (sizes.mean() / sizes)[np.minimum(sample.side, TARGET)]
    probabilities, weights = cross_fitted(sample.features, sides, sample.keys, 2, weights=balance, seed=seed)
    scores = probabilities[:, TARGET]
    auc, error = _auc(sides[used] == TARGET, scores[used])
    beyond, beyond_error = (labelled and _within_classes(sample, used, scores)) or (auc, error)

    source, target = sample.side == SOURCE, sample.side == TARGET
    shares = [sample.terms.rows_with(rows) / rows.sum() for rows in (source, target)]
    # A term's part in telling the sides apart: its weight, by how much more often one side has it.
    gap = (shares[TARGET] - shares[SOURCE])[sample.feature_terms]
    part = weights[:, TARGET] * gap

    def markers(sign: int) -> list[Marker]:
        best = np.argsort(-part * (np.sign(gap) == sign))[:_TERMS_SHOWN]
        terms = sample.feature_terms[best[(part[best] > 0) & (sign * gap[best] > 0)]]
        return [Marker(sample.terms.names[t], float(shares[SOURCE][t]), float(shares[TARGET][t])) for t in terms]

    in_source, in_target = (share[~sample.terms.is_pair] > 0 for share in shares)
    change = TextChange(
        auc,
        (max(0.0, auc - 1.96 * error), min(1.0, auc + 1.96 * error)),
        beyond,
        beyond >= 0.6 and (beyond - 0.5 > 3.5 * beyond_error or auc - _MORE_THAN_SHARES > 2 * error),
        beyond - 0.5 > 2 * beyond_error or auc > _MORE_THAN_SHARES,
        markers(-1),
        markers(1),
        _measures(sample, source, target),
        float((in_source & in_target).sum() / max(in_target.sum(), 1)),
        *_histograms(sample.terms.lengths[source], sample.terms.lengths[target]),
    )
    return change, np.log(scores / probabilities[:, SOURCE])


def apart_from_class(sample: Sample, novelty: Floats, probabilities: Floats) -> Floats:
    """Where a class has grown, its words look new. This takes out what a probe of the source knows of the class."""
    known, source = np.c_[np.ones(len(novelty)), np.log(probabilities)], sample.side == SOURCE
    rest: Floats = novelty - known @ np.linalg.lstsq(known[source], novelty[source], rcond=None)[0]
    return rest


def likeness(novelty: Floats, one: Bools, other: Bools) -> Floats:
    """Weights of at most 1 under which two sets of rows are equally novel. A row with no like has 0."""
    if not one.any() or not other.any():
        return np.zeros(len(novelty))
    both = np.r_[novelty[one], novelty[other]]
    balance = np.r_[np.full(one.sum(), other.sum()), np.full(other.sum(), one.sum())]
    edges = np.quantile(both, np.linspace(0, 1, _STRATA + 1)[1:-1], weights=balance, method="inverted_cdf")
    stratum, weights = np.searchsorted(edges, novelty), np.zeros(len(novelty))
    shares = [np.bincount(stratum[rows], minlength=_STRATA) / rows.sum() for rows in (one, other)]
    for rows, own in zip((one, other), shares, strict=True):
        weights[rows] = np.minimum(*shares)[stratum[rows]] / own[stratum[rows]]
    return weights


def _measures(sample: Sample, source: Bools, target: Bools) -> list[Measure]:
    names = {"hashtag": "Hashtags", "mention": "Mentions", "emoji": "Emoji", "url": "Links"}
    counts = {"Words": sample.terms.lengths} | {name: sample.terms.kinds[kind] for kind, name in names.items()}
    measures = [Measure(f"{name} a text", n[source].mean(), n[target].mean()) for name, n in counts.items()]
    # A source row is held against the other source rows, which is what a new row of its kind would meet.
    one, other = (sample.terms.rows_with(rows & sample.is_first)[~sample.terms.is_pair] for rows in (source, target))
    unseen = (one == 1).sum() / max(one.sum(), 1), other[one == 0].sum() / max(other.sum(), 1)
    return [*measures, Measure("Unseen words in 100", 100 * float(unseen[0]), 100 * float(unseen[1]))]


def _histograms(source: Ints, target: Ints) -> tuple[list[int], list[float], list[float]]:
    step = max(1, int(np.ceil(np.quantile(np.r_[source, target], 0.99) / _LENGTH_BINS)))
    bins = (np.minimum(lengths // step, _LENGTH_BINS) for lengths in (source, target))
    one, other = (np.bincount(of_row, minlength=_LENGTH_BINS + 1) / len(of_row) for of_row in bins)
    return list(range(0, step * _LENGTH_BINS + 1, step)), one.tolist(), other.tolist()
