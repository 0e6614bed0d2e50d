"""Adapt a model to a shifted split, from that split's texts and any few labels on it.

The model keeps its weights. First it loses whatever it concludes from features that are far more
common in the new split, since those are the ones whose meaning cannot be trusted. Then a Gaussian
process over the texts learns what is still wrong, and the labels' own evidence decides how far it
may stray from the model. Its constants were chosen on planted shifts (`benchmarks/repair.py`).
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, special
from scipy.sparse.linalg import lsqr

from hateviz.features.sentence_vectors import open_encoder
from hateviz.models.adapt.correction import Correction
from hateviz.schema import Floats, Ints, Labels, Scores

MOST_TEXTS = 8000
MOST_LABELS = 4000
MOST_CANDIDATES = 3000

_SPREAD = 1.5
"""Every model's log-odds are brought to this deviation, so that the variances below suit them all."""
_TEXT_VARIANCES = (0.1, 0.5, 2.0)
_DENSE_VARIANCE = 2.0
_INTERCEPT_VARIANCE = 0.5
_SLOPE_VARIANCE = 0.3
_DISTRUST_VARIANCE = 0.45
_RARE = 0.003
_MOSTLY_KNOWN = 0.005
"""The most of the target's TF-IDF weight that may lie on features of its own."""


@dataclass(frozen=True)
class _Prior:
    """One class against the rest, before any label."""

    log_odds: Floats
    scale: float
    """From the model's centred logit to `log_odds`."""
    distrusted: Floats
    """The weights that were taken out, one a feature."""
    variances: Floats
    directions: Floats
    """Rows by three: a constant, the log-odds, and the evidence taken out, each times its deviation."""


def _posterior(kernel: Floats, mean: Floats, is_class: Floats) -> tuple[Floats, float]:
    """Laplace's approximation: the dual weights, and the log evidence."""

    def objective(dual: Floats) -> float:
        moved = kernel @ dual
        return float(special.log_expit((2 * is_class - 1) * (mean + moved)).sum() - dual @ moved / 2)

    dual: Floats = np.zeros(len(mean))
    for _ in range(30):
        before, moved = objective(dual), kernel @ dual
        p = special.expit(mean + moved)
        root, pull = np.sqrt(p * (1 - p)), p * (1 - p) * moved + is_class - p
        factor = linalg.cholesky(np.eye(len(mean)) + root[:, None] * kernel * root, lower=True)
        step = pull - root * linalg.cho_solve((factor, True), root * (kernel @ pull)) - dual
        while objective(dual + step) < before - 1e-9:
            step /= 2
        dual = dual + step
        if objective(dual) - before < 0.01:
            break
    return dual, objective(dual) - float(np.log(factor.diagonal()).sum())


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
        self._tfidf = self._features.fit_transform(texts, min_rows=2).astype(np.float64)
        self._target_tfidf = self._tfidf[source_rows:]
        self._vectors = open_encoder(encoder).encode(texts[source_rows:]).astype(np.float64)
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
        logits = self._logits[task][:, label]
        # A linear stand-in says which features any kind of model leans on.
        reliance = lsqr(self._tfidf, logits - logits.mean(), damp=0.3**0.5, atol=1e-4, btol=1e-4, iter_lim=100)[0]
        distrusted = reliance * np.minimum(self._novelty, 1)
        taken_out = self._target_tfidf @ distrusted
        rest = logits[self._source_rows :] - taken_out
        scale = _SPREAD / rest.std() if rest.std() > 1e-6 else 0.0
        share = float(np.clip(share, 1e-3, 1 - 1e-3))
        log_odds = scale * (rest - np.quantile(rest, 1 - share)) + 0.6 * special.logit(share)
        variances = 2 + 3 * self._novelty**2 + 0.9 * (scale * reliance) ** 2 * (1 + self._novelty**2)
        directions = np.stack(
            [np.ones(len(rest)), log_odds - log_odds.mean(), scale * (taken_out - taken_out.mean())], axis=1
        )
        return _Prior(
            log_odds,
            scale,
            distrusted,
            variances,
            directions * np.sqrt([_INTERCEPT_VARIANCE, _SLOPE_VARIANCE, _DISTRUST_VARIANCE]),
        )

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
        tfidf = self._target_tfidf[rows]
        vectors = self._vectors[rows] - self._vectors.mean(axis=0)
        mean = np.asarray(self._target_tfidf.mean(axis=0)).ravel()
        towards_mean = tfidf @ (prior.variances * mean)
        products = (tfidf @ sparse.diags(prior.variances) @ tfidf.T).toarray()
        centred = products - towards_mean - towards_mean[:, None] + mean @ (prior.variances * mean)
        kernel: Floats = centred + _DENSE_VARIANCE * vectors @ vectors.T
        return kernel

    def _learn(self, prior: _Prior, labels: Ints, label: int) -> tuple[float, Floats, Floats]:
        """The slope, the weights, and the target's log-odds under them."""
        rows = np.flatnonzero(labels >= 0)[:MOST_LABELS]
        of_text, of_directions = np.zeros(len(rows)), np.zeros(3)
        if len(rows):
            text = self._text_kernel(prior, rows)
            directions = prior.directions[rows]
            is_class = (labels[rows] == label).astype(float)
            fits = [
                _posterior(v * text + directions @ directions.T, prior.log_odds[rows], is_class)
                for v in _TEXT_VARIANCES
            ]
            duals = np.array([dual for dual, _ in fits])
            posterior = special.softmax([evidence for _, evidence in fits])
            of_text = (posterior * _TEXT_VARIANCES) @ duals
            of_directions = posterior @ duals @ directions
        centred = np.bincount(rows, of_text, len(labels)) - of_text.sum() / len(labels)
        on_counts = prior.variances * (self._target_tfidf.T @ centred)
        on_vectors = _DENSE_VARIANCE * centred @ self._vectors
        learned = self._target_tfidf @ on_counts + self._vectors @ on_vectors
        log_odds = prior.log_odds + prior.directions @ of_directions + learned - learned.mean()
        slope = prior.scale * (1 + of_directions[1] * _SLOPE_VARIANCE**0.5)
        on_counts += (prior.scale * of_directions[2] * _DISTRUST_VARIANCE**0.5 - slope) * prior.distrusted
        return float(slope), np.r_[on_counts, on_vectors], log_odds

    def fit(self, labels: Labels, shares: Mapping[str, Floats], fixed: Collection[str] = ()) -> Correction:
        """`shares` are the class shares to expect in the target. Labels overrule them, but for the `fixed` tasks."""
        correction = Correction(self._encoder)
        correction.features = self._features
        for task, expected in shares.items():
            classes = len(expected)
            modelled = [1] if classes == 2 else range(classes)
            fits = [self._learn(self._prior(task, label, expected[label]), labels[task], label) for label in modelled]
            slopes, weights, log_odds = (np.stack(values, axis=-1) for values in zip(*fits, strict=True))
            if classes == 2:
                slopes = np.r_[slopes, slopes] / 2
                weights = weights * [-0.5, 0.5]
                log_odds = log_odds * [-0.5, 0.5]
            if (labels[task] >= 0).any() and task not in fixed:
                expected = special.softmax(log_odds, axis=1).mean(axis=0)
            width = self._target_tfidf.shape[1]
            before_intercept = (
                slopes * self._logits[task][self._source_rows :]
                + self._target_tfidf @ weights[:width]
                + self._vectors @ weights[width:]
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
        p = special.expit(self._learn(prior, labels, label)[2][rows])
        noise = 1 / np.maximum(p * (1 - p), 0.02)
        covariance = self._text_kernel(prior, rows) + prior.directions[rows] @ prior.directions[rows].T
        n = len(known)
        settled = covariance[n:, :n] @ np.linalg.solve(covariance[:n, :n] + np.diag(noise[:n]), covariance[:n, n:])
        covariance = (covariance[n:, n:] - settled).astype(np.float32)
        noise = noise[n:].astype(np.float32)
        matters, chosen, gains = noise**-2, list[int](), []
        for _ in range(min(count, len(candidates))):
            # What a row says of itself is left out: the score is on other rows.
            gain = (matters @ covariance**2 - matters * covariance.diagonal() ** 2) / (covariance.diagonal() + noise)
            gain[chosen] = -1
            chosen.append(best := int(gain.argmax()))
            gains.append(max(gain[best], 0) / matters.sum())
            covariance -= np.outer(covariance[best], covariance[best] / (covariance[best, best] + noise[best]))
        return candidates[chosen], np.array(gains)
