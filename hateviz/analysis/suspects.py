"""Labels that are probably wrong, judged only by probes that never saw the row or a copy of it.

A label is taken to be the true class, but for a share that were swapped at random. That share and
the weight of each probe are fitted together, which gives each row a probability of being wrong.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from hateviz.analysis.probes import Probe, at_most, cross_fitted, folds_by_key
from hateviz.features.contrast import presence, scaled
from hateviz.features.tfidf import Features
from hateviz.features.word_counts import sentiment, word_sentiment
from hateviz.progress import SILENT, Progress
from hateviz.schema import Bools, Floats, Ints
from hateviz.scoring import FLOOR, confusion
from hateviz.text.token_rows import token_rows

MOST_LEARNED = 30_000
"""Probes learn from at most this many rows, and then judge all of them."""
_FOLDS = 10
_PRIOR_WRONG, _PRIOR_RIGHT = 1, 9
"""The share of wrong labels is fitted as if this many had been checked beforehand."""
_FEWEST_RECOGNISED, _LEAST_SHARE_RECOGNISED = 5, 0.2
"""A class is judged only if the fit takes this many of its rows, and this share of them, to be labelled rightly."""
_CHUNK = 20_000
_DOUBTED_SHARE, _FEWEST_DOUBTED, _MOST_UPHELD = 0.05, 10, 0.4
_STEPS = ("mask_addresses", "lower")

Judge = Callable[["_Features"], Floats]


class Suspicion(NamedTuple):
    wrong: Floats
    """For each row, the probability that its label is wrong. Negative where its class could not be learned."""
    likelier: Ints
    """The likeliest of the other classes."""
    margin: float
    """Half the width of a 95% interval for the share of labels that are wrong."""
    heard: tuple[bool, ...] = ()
    """For each opinion, whether it was used."""


class Opinion(NamedTuple):
    """Another model's answers."""

    probabilities: Floats
    usable: Bools
    """The rows that it has answered without having learned their labels, as far as anybody knows."""
    is_vouched_for: bool = True
    """False where nobody knows what it learned from."""


@dataclass(frozen=True)
class _Features:
    tfidf: sparse.csr_matrix
    words: sparse.csr_matrix
    dense: Floats
    tone: Floats

    def take(self, rows: Bools) -> "_Features":
        return _Features(self.tfidf[rows], self.words[rows], self.dense[rows], self.tone[rows])


def _class_spread(counts: sparse.csr_matrix, labels: Ints, classes: int) -> Floats:
    """How unevenly each feature falls among the classes (Wang and Manning 2012)."""
    truth = np.eye(classes, dtype=np.float32)[labels]
    overall = (truth.sum(axis=0) + 0.5) / (len(truth) + 0.5 * classes)
    lift = np.log((presence(counts).T @ truth + 8 * overall) / overall)
    spread: Floats = np.ptp(lift, axis=1)
    return spread


def _few_words(words: sparse.csr_matrix, labels: Ints, classes: int) -> Floats:
    """Weights on the few words that decide a class alone, with the intercept last."""
    weights = np.zeros((words.shape[1] + 1, classes))
    for label in np.unique(labels)[int(classes == 2) :] if len(np.unique(labels)) > 1 else ():
        fitted = LogisticRegression(l1_ratio=1, C=0.3, solver="liblinear", tol=1e-3, random_state=0).fit(
            words, labels == label
        )
        weights[:, label] = np.r_[fitted.coef_[0], fitted.intercept_]
    return weights


def _fit_judge(features: _Features, labels: Ints, classes: int) -> Judge:
    scale = _class_spread(features.tfidf, labels, classes)
    plain = Probe(features.tfidf, labels, classes, 0.7)
    contrasted = Probe(scaled(features.tfidf, scale), labels, classes)
    contrasted.weights *= scale[:, None]
    dense = Probe(features.dense, labels, classes, 2.0)
    tone = Probe(features.tone, labels, classes, 10.0)
    few = _few_words(features.words, labels, classes)

    def judge(rows: _Features) -> Floats:
        """Probes by rows by classes."""
        pairs: list[tuple[Probe, Any]] = [
            (plain, rows.tfidf),
            (contrasted, rows.tfidf),
            (dense, rows.dense),
            (tone, rows.tone),
        ]
        return np.array([*(x @ probe.weights + probe.intercept for probe, x in pairs), rows.words @ few[:-1] + few[-1]])

    return judge


def _weigh(evidence: Floats, labels: Ints, seed: int) -> Suspicion:
    probes, _, classes = evidence.shape
    # A wrong label goes where the probes see that class's labels go: some pairs are confused far more than others.
    transitions = (confusion(evidence.sum(axis=0).argmax(axis=1), labels, classes) + 0.5) * (1 - np.eye(classes))
    transitions /= transitions.sum(axis=1, keepdims=True)

    def chances_of(rows: Ints) -> Callable[[Floats], tuple[Floats, Floats, Floats]]:
        # Classes by rows, since numpy is slow along a short last axis.
        said = np.ascontiguousarray(evidence[:, rows].transpose(0, 2, 1), dtype=np.float64)
        swaps, given = transitions[:, labels[rows]], (labels[rows], np.arange(len(rows)))

        def chances(values: Floats) -> tuple[Floats, Floats, Floats]:
            truth = softmax(np.tensordot(values[1 : 1 + probes], said, 1) + values[1 + probes :, None], axis=0)
            return truth.T, (1 - values[0]) * truth[given], values[0] * (truth * swaps).sum(axis=0)

        return chances

    everything = np.arange(len(labels))
    sample = at_most(everything, MOST_LEARNED, seed)
    chances_of_sample = chances_of(sample)
    start = np.r_[0.05, np.full(probes, 1.5 / probes), np.zeros(classes)]

    def fit_of_rows(values: Floats) -> Floats:
        _, right, wrong = chances_of_sample(values)
        logs: Floats = np.log(right + wrong + 1e-300)
        return logs

    def loss(values: Floats) -> float:
        # Weak probes cannot tell a wrong label from a hard text. Left alone, the share would then drift to nothing.
        prior = _PRIOR_WRONG * np.log(values[0]) + _PRIOR_RIGHT * np.log1p(-values[0]) - ((values - start) ** 2).sum()
        return float(-(prior + fit_of_rows(values).sum()) / len(sample))

    bounds = [(1e-3, 0.35), *[(0, 10)] * probes, *[(-10, 10)] * classes]
    best = optimize.minimize(loss, start, bounds=bounds).x
    slopes = optimize.approx_fprime(best, fit_of_rows, 1e-6)
    variance = np.linalg.inv(slopes.T @ slopes + 2 * np.eye(len(best)))[0, 0]
    truth, right, wrong = chances_of(everything)(best)
    truth[everything, labels] = -1
    # Probes that have not learned a class, as they cannot from a few rows, take every row of it for a wrong label.
    chance = wrong / (right + wrong)
    recognised, sizes = (np.bincount(labels, weights, classes) for weights in (1 - chance, None))
    is_learned = recognised >= np.maximum(_FEWEST_RECOGNISED, _LEAST_SHARE_RECOGNISED * sizes)
    return Suspicion(np.where(is_learned[labels], chance, -1.0), truth.argmax(axis=1), float(1.96 * np.sqrt(variance)))


def _as_evidence(opinion: Opinion, labels: Ints, keys: Ints, seed: int) -> Floats:
    """Its scores as this split's labels bear them out, since it may follow another guideline. Elsewhere, the shares."""
    classes, usable = opinion.probabilities.shape[1], opinion.usable
    chances = np.tile(np.bincount(labels, minlength=classes) / len(labels), (len(labels), 1))
    scores = np.log(opinion.probabilities[usable] + FLOOR)
    chances[usable] = cross_fitted(scores, labels[usable], keys[usable], classes, seed=seed)[0]
    return np.log(chances + FLOOR, dtype=np.float32)


def _knows_the_labels(evidence: Floats, usable: Bools, labels: Ints, wrong: Floats) -> bool:
    """A model that was fitted on these labels upholds even the most doubtful of them, and would hide the mistakes."""
    rows = np.flatnonzero(usable)
    doubted = rows[np.argsort(-wrong[rows])[: max(_FEWEST_DOUBTED, int(_DOUBTED_SHARE * len(rows)))]]
    return bool((evidence[doubted].argmax(axis=1) == labels[doubted]).mean() > _MOST_UPHELD)


def _with_opinions(evidence: Floats, opinions: Sequence[Opinion], labels: Ints, keys: Ints, seed: int) -> Suspicion:
    added = [_as_evidence(opinion, labels, keys, seed) for opinion in opinions]
    alone = None if all(opinion.is_vouched_for for opinion in opinions) else _weigh(evidence, labels, seed)
    heard = tuple(
        alone is None or opinion.is_vouched_for or not _knows_the_labels(said, opinion.usable, labels, alone.wrong)
        for opinion, said in zip(opinions, added, strict=True)
    )
    return _weigh(np.array([*evidence, *compress(added, heard)]), labels, seed)._replace(heard=heard)


def find_suspects(
    texts: Callable[[Ints], Sequence[str]],
    vectors: Callable[[Ints], Floats],
    labels: Ints,
    keys: Ints,
    classes: int,
    opinions: Sequence[Opinion] = (),
    seed: int = 0,
    progress: Progress = SILENT,
) -> Suspicion:
    """Every row must be labelled."""
    tfidf = Features(_STEPS, ("pairs", "characters"))
    words = Features(_STEPS, ("words",))

    def featurise(rows: Ints, first: bool = False) -> _Features:
        batch = texts(rows)
        tokens = token_rows(batch, _STEPS)
        counted, present = (f.fit_transform(batch, 2) if first else f.of_tokens(tokens) for f in (tfidf, words))
        tone = sentiment(batch) if len(labels) <= MOST_LEARNED else word_sentiment(tokens)
        return _Features(counted, presence(present), vectors(rows), tone)

    everything = np.arange(len(labels))
    learned = at_most(everything, MOST_LEARNED, seed)
    learning = progress.between(0, min(1.0, 3 * len(learned) / len(labels)))
    learning(0.0, "Reading the texts")
    features = featurise(learned, first=True)
    folds = list(folds_by_key(keys, _FOLDS, seed))
    judges = []
    for index, left_out in enumerate(folds):
        learning(0.3 + 0.7 * index / _FOLDS, f"Judging fold {index + 1} of {_FOLDS}")
        judges.append(_fit_judge(features.take(~left_out[learned]), labels[learned][~left_out[learned]], classes))

    evidence = np.zeros((len(judges[0](features.take(learned < 0))), len(labels), classes), dtype=np.float32)
    others = np.setdiff1d(everything, learned)
    for start in range(-_CHUNK, len(others), _CHUNK):
        progress(max(learning.width / progress.width, start / len(labels)), "Judging the rows")
        rows = learned if start < 0 else others[start : start + _CHUNK]
        seen = features if start < 0 else featurise(rows)
        for left_out, judge in zip(folds, judges, strict=True):
            evidence[:, rows[left_out[rows]]] = judge(seen.take(left_out[rows]))
    return _with_opinions(evidence, opinions, labels, keys, seed)
