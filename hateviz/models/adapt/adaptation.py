"""Adapt a model to a shifted split, from that split's texts and any few labels on it.

The model keeps its weights, and a Gaussian process over the texts learns what is wrong with its scores. A few accounts
of the shift compete: the model is right as it is; it leans on features that are far more common in the new split, whose
meaning cannot be trusted; or the labels there follow abusive words more than they follow the model. Each counts by how
well it foretells the labels, so a few labels that bear the model out leave it almost unchanged. The constants were
chosen on the development pairs of `benchmarks/corpora.py`, and on planted shifts.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.sparse.linalg import lsqr

from hateviz.features.sentence_vectors import open_encoder
from hateviz.models.adapt.abuse_words import AbuseWords
from hateviz.models.adapt.correction import Correction
from hateviz.models.adapt.gaussian_process import gram, most_telling, posterior
from hateviz.schema import Floats, Ints, Labels, Scores

MOST_TEXTS = 8000
MOST_LABELS = 4000
MOST_CANDIDATES = 3000


class _Account(NamedTuple):
    """One account of the shift, as a prior over the correction."""

    chance: float
    """Relative to those of the others."""
    spread: float
    """The deviation that the model's log-odds are brought to, so that the same variances suit any model."""
    abuse: float
    """The log-odds that an abusive word adds."""
    doubt: float
    """A factor for the variances of `_DIRECTION_VARIANCES`."""
    text_variance: float
    distrust: float
    """How much the model loses of what it concludes from features that are far more common in the new split."""
    own_share: float
    """How far the class's share is taken to be what the model predicts, and not what is expected."""


_ACCOUNTS = (
    _Account(0.2, 2.0, 0.0, 0.3, 0.1, 0.0, 1.0),
    _Account(0.25, 1.5, 0.0, 0.4, 1.5, 1.0, 0.0),
    _Account(0.2, 1.5, 1.0, 1.0, 0.3, 1.0, 0.0),
    _Account(0.1, 1.5, 1.0, 1.0, 1.5, 1.0, 0.0),
    _Account(0.35, 0.7, 2.5, 1.0, 0.3, 0.5, 0.3),
    _Account(0.15, 0.7, 2.5, 1.0, 1.5, 0.5, 0.3),
)
_DIRECTION_VARIANCES = {"intercept": 1.5, "slope": 0.3, "distrust": 1.0, "kind": 1.2, "abuse": 0.3}
_DENSE_VARIANCE = 6.0
_RELIANCE_VARIANCE = 3.0
_CLEAR_CORRELATION = 0.15
"""From this correlation with the model's score for a class, abusive words are expected to count fully towards it."""
_RARE = 0.003
_MOSTLY_KNOWN = 0.005
"""The most of the target's TF-IDF weight that may lie on features of its own."""


@dataclass(frozen=True)
class _Prior:
    """One class against the rest, before any label."""

    scale: float
    """From the model's centred logit to a score with the deviation 1."""
    distrusted: Floats
    """By feature, the weight that the model seems to give it and that cannot be trusted."""
    variances: Floats
    """Of each TF-IDF feature's weight."""
    directions: Floats
    """Rows by a constant, the model's score, the distrusted part of it, and the columns of `AbuseWords`."""
    direction_variances: Floats
    means: Floats
    """Accounts by directions: the weights that each expects."""


class _Fit(NamedTuple):
    slope: float
    weights: Floats
    """Of the TF-IDF features, the sentence vector's units and the kinds of abuse."""
    log_odds: Floats
    """For each row of the target."""
    chances: Floats
    """Of each account."""


def _intercept(log_odds: Floats, share: float) -> float:
    """What to add so that about this share of the rows is more likely of the class than not."""
    share = float(np.clip(share, 1e-3, 1 - 1e-3))
    return float(0.6 * special.logit(share) - np.quantile(log_odds, 1 - share))


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.corrcoef(one, other)[0, 1]) if min(one.std(), other.std()) > 1e-6 else 0.0


def _best_shares(log_odds: Floats) -> Floats:
    """How often to predict each class. Of two, that is where the probabilities promise the best macro-F1."""
    probabilities = special.softmax(log_odds, axis=1)
    shares: Floats = probabilities.mean(axis=0)
    if len(shares) > 2:
        return shares
    rows, hits = len(log_odds), np.cumsum(np.sort(probabilities[:, 1])[::-1])
    errors = np.arange(1, rows + 1) - hits + hits[-1] - hits
    passes = rows - hits - errors
    flagged = (1 + np.argmax(hits / (2 * hits + errors) + passes / (2 * passes + errors))) / rows
    return np.array([1 - flagged, flagged])


def _offsets_for_shares(logits: Floats, shares: Floats) -> Floats:
    """What to add so that each class is predicted about as often as its share."""
    offsets = np.zeros(logits.shape[1])
    for _ in range(8):
        for label, share in enumerate(shares):
            lead = logits[:, label] - np.delete(logits + offsets, label, axis=1).max(axis=1)
            offsets[label] = -np.quantile(lead, 1 - share)
    centred: Floats = offsets - offsets.mean()
    return centred


class Adaptation:
    """`texts` and `logits` hold the source's rows first, then the target's. Rows are named within the target."""

    def __init__(self, texts: Sequence[str], logits: Scores, source_rows: int, encoder: str) -> None:
        self._encoder, self._features = encoder, Correction(encoder).features
        self._priors: dict[tuple[str, int, float], _Prior] = {}
        self._abuse_words = AbuseWords.suited_to(texts[source_rows:])
        self._abuse = self._abuse_words.encode(texts[source_rows:])
        self._tfidf = self._features.fit_transform(texts, min_rows=2).astype(np.float64)
        self._target_tfidf = self._tfidf[source_rows:]
        self._vectors = open_encoder(encoder).encode(texts[source_rows:]).astype(np.float64)
        self._mean_tfidf = np.asarray(self._target_tfidf.mean(axis=0)).ravel()
        self._logits = {name: z - z.mean(axis=1, keepdims=True) for name, z in logits.items()}
        self._source_rows = source_rows
        before, after = (
            part.getnnz(axis=0) / max(part.shape[0], 1) + _RARE
            for part in (self._tfidf[:source_rows], self._target_tfidf)
        )
        self._novelty = np.clip(np.log(after / before), 0, 2) * bool(source_rows)

    def _prior(self, task: str, label: int, share: float) -> _Prior:
        if (key := (task, label, share)) not in self._priors:
            self._priors[key] = self._make_prior(*key)
        return self._priors[key]

    def _make_prior(self, task: str, label: int, share: float) -> _Prior:
        logits, in_target = self._logits[task][:, label], self._logits[task][self._source_rows :]
        reliance = np.zeros(self._tfidf.shape[1])
        if self._source_rows:  # a linear stand-in says which features any kind of model leans on
            reliance = lsqr(self._tfidf, logits - logits.mean(), damp=0.3**0.5, atol=1e-3, btol=1e-3, iter_lim=100)[0]
        distrusted = reliance * np.minimum(self._novelty, 1)
        score, suspect = in_target[:, label], self._target_tfidf @ distrusted
        scale = 1 / score.std() if score.std() > 1e-6 else 0.0
        columns = np.c_[scale * score, scale * suspect, self._abuse]
        directions = np.c_[np.ones(len(score)), columns - columns.mean(axis=0)]
        # The task may be anything. The model's own scores say which class, if any, abusive words speak for.
        towards = (
            np.clip(_correlation(score, self._abuse[:, -1]) / _CLEAR_CORRELATION, -1, 1) if self._abuse.size else 0
        )
        means = np.zeros((len(_ACCOUNTS), directions.shape[1]))
        predicted = float((in_target.argmax(axis=1) == label).mean())
        for mean, account in zip(means, _ACCOUNTS, strict=True):
            slope = account.spread / max(scale * (score - account.distrust * suspect).std(), 0.3)
            mean[1:3] = slope, -slope * account.distrust
            mean[3:][-1:] = account.abuse * towards
            mean[0] = _intercept(directions @ mean, share + account.own_share * (predicted - share))
        kinds = ["intercept", "slope", "distrust", *["kind"] * len(self._abuse_words.kinds), "abuse"]
        of_directions = np.array([_DIRECTION_VARIANCES[kind] for kind in kinds[: directions.shape[1]]])
        novelty = self._novelty**2
        variances = 2 + 3 * novelty + _RELIANCE_VARIANCE * (scale * reliance) ** 2 * (1 + novelty)
        return _Prior(scale, distrusted, variances, directions, of_directions, means)

    def is_mix_of_source(self, labels: Ints, shares: Floats) -> bool:
        """Whether the target looks like the source's classes in these shares, with no features of its own."""
        known = np.flatnonzero(labels >= 0)
        if not len(known):
            return False
        weights = (shares / np.maximum(np.bincount(labels[known], minlength=len(shares)), 1))[labels[known]]
        rows = self._target_tfidf.shape[0]
        expected = self._tfidf[known].sign().T @ weights
        seen = self._target_tfidf.getnnz(axis=0) / rows
        error = np.sqrt((expected + seen) / 2 * (1 / rows + weights @ weights))
        is_new = (seen > 1.5 * expected) & (seen - expected > 4 * error)
        squares = self._target_tfidf.power(2)
        return bool((squares @ is_new).sum() < _MOSTLY_KNOWN * squares.sum())

    def _text_kernel(self, prior: _Prior, rows: Ints) -> Floats:
        tfidf, mean = self._target_tfidf[rows], self._mean_tfidf
        vectors = (self._vectors[rows] - self._vectors.mean(axis=0)).astype(np.float32)
        towards_mean = (tfidf @ (prior.variances * mean) - mean @ (prior.variances * mean) / 2).astype(np.float32)
        kernel: Floats = gram(tfidf, prior.variances) + _DENSE_VARIANCE * (vectors @ vectors.T)
        kernel -= towards_mean + towards_mean[:, None]
        return kernel

    def _learn(self, prior: _Prior, labels: Ints, label: int) -> _Fit:
        rows = np.flatnonzero(labels >= 0)[:MOST_LABELS]
        chances, _, _, doubts, text_variances, distrusts, _ = np.array(_ACCOUNTS, dtype=float).T
        directions, duals = prior.directions[rows], np.zeros((len(_ACCOUNTS), len(rows)))
        if len(rows):
            text, is_class = self._text_kernel(prior, rows), (labels[rows] == label).astype(float)
            along = directions * prior.direction_variances @ directions.T
            fits = [
                posterior(variance * text + doubt * along, directions @ mean, is_class)
                for variance, doubt, mean in zip(text_variances, doubts, prior.means, strict=True)
            ]
            duals = np.array([dual for dual, _ in fits])
            chances = special.softmax(np.log(chances) + [evidence for _, evidence in fits])
        else:  # nothing bears the model out, and whoever adapts it doubts it
            chances = chances * distrusts / (chances @ distrusts)
        of_directions = chances @ prior.means + (chances * doubts) @ duals @ directions * prior.direction_variances
        of_text = (chances * text_variances) @ duals
        centred = np.bincount(rows, of_text, len(labels)) - of_text.sum() / len(labels)
        on_counts = prior.variances * (self._target_tfidf.T @ centred)
        on_vectors = _DENSE_VARIANCE * centred @ self._vectors
        learned = self._target_tfidf @ on_counts + self._vectors @ on_vectors
        log_odds = prior.directions @ of_directions + learned - learned.mean()
        on_counts += prior.scale * of_directions[2] * prior.distrusted
        weights = np.r_[on_counts, on_vectors, of_directions[3:]]
        return _Fit(float(prior.scale * of_directions[1]), weights, log_odds, chances)

    def fit(self, labels: Labels, shares: Mapping[str, Floats], fixed: Collection[str] = ()) -> Correction:
        """`shares` are the class shares to expect in the target. Labels overrule them, but for the `fixed` tasks."""
        correction = Correction(self._encoder)
        correction.features, correction.abuse_words = self._features, self._abuse_words
        for task, expected in shares.items():
            classes = len(expected)
            modelled = [1] if classes == 2 else range(classes)
            fits = [self._learn(self._prior(task, label, expected[label]), labels[task], label) for label in modelled]
            slopes, weights, log_odds, _ = (np.stack(values, axis=-1) for values in zip(*fits, strict=True))
            if classes == 2:
                slopes = np.r_[slopes, slopes] / 2
                weights = weights * [-0.5, 0.5]
                log_odds = log_odds * [-0.5, 0.5]
            if (labels[task] >= 0).any() and task not in fixed:
                expected = _best_shares(log_odds)
            width = self._target_tfidf.shape[1]
            before_intercept = (
                slopes * self._logits[task][self._source_rows :]
                + self._target_tfidf @ weights[:width]
                + np.hstack([self._vectors, self._abuse]) @ weights[width:]
            )
            # A model that says the same of every text can only be given the shares as its probabilities.
            intercept = (
                _offsets_for_shares(before_intercept, expected)
                if before_intercept.std(axis=0).max() > 1e-6
                else np.log(expected + 1e-9) - before_intercept[0]
            )
            correction.slopes[task] = slopes
            correction.weights[task] = np.vstack([weights, intercept]).astype(np.float32)
        return correction

    def pick(self, task: str, labels: Ints, shares: Floats, candidates: Ints, count: int) -> tuple[Ints, Floats]:
        """The rows whose labels would most lessen the uncertainty about the whole target, and by how much."""
        label = 1 if len(shares) == 2 else int(np.argsort(shares)[-2])
        prior = self._prior(task, label, shares[label])
        known = np.flatnonzero(labels >= 0)[:MOST_CANDIDATES]
        rows = np.r_[known, candidates]
        fit, directions = self._learn(prior, labels, label), prior.directions[rows].astype(np.float32)
        _, _, _, doubt, text_variance, _, _ = (fit.chances @ np.array(_ACCOUNTS, dtype=float)).tolist()
        apart = prior.means - fit.chances @ prior.means  # labels must also tell the accounts apart
        of_directions = np.diag(doubt * prior.direction_variances) + apart.T * fit.chances @ apart
        covariance = text_variance * self._text_kernel(prior, rows)
        covariance += directions @ of_directions.astype(np.float32) @ directions.T
        chosen, gains = most_telling(covariance, special.expit(fit.log_odds[rows]), len(known), count)
        return candidates[chosen], gains
