"""Draws from a Bayesian multinomial logistic regression, averaged over several priors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hateviz.schema import Floats

_NEWTON_STEPS, _CHAIN_STEPS = 50, 12
_TEMPER = 0.5
"""The power of a prior's evidence. Under 1, one lucky fit does not rule the others out."""


class Prior(NamedTuple):
    """Independent normal distributions for the coefficients."""

    share: float
    mean: Floats
    spread: Floats


def log_chances(features: Floats, coefficients: Floats) -> Floats:
    """Classes by cells by draws, from features as classes by cells by coefficients, and coefficients by draws."""
    logits = (features.reshape(-1, features.shape[2]) @ coefficients).reshape(
        *features.shape[:2], coefficients.shape[1]
    )
    logits -= logits.max(axis=0)
    logs: Floats = logits - np.log(np.exp(logits).sum(axis=0))
    return logs


class _Fit:
    """Laplace's approximation under one prior."""

    def __init__(self, features: Floats, counts: Floats, prior: Prior) -> None:
        self.features, self.counts, self.prior = features, counts, prior
        flat, sizes, precision = features.reshape(-1, features.shape[2]), counts.sum(axis=0), prior.spread**-2
        mode, height = prior.mean, self.log_density(prior.mean[:, None])[0]
        for _ in range(_NEWTON_STEPS):
            chances = np.exp(log_chances(features, mode[:, None])[..., 0])
            expected, means = (chances * sizes).ravel(), np.einsum("kc,kcd->cd", chances, features)
            slope = (counts.ravel() - expected) @ flat - precision * (mode - prior.mean)
            curvature = (flat.T * expected) @ flat - (means.T * sizes) @ means + np.diag(precision)
            tried = mode[:, None] + np.linalg.solve(curvature, slope)[:, None] * [1, 0.5, 0.1, 0.01]
            heights = self.log_density(tried)
            if heights.max() < height + 1e-3:
                break
            mode, height = tried[:, heights.argmax()], heights.max()
        root = np.linalg.cholesky(curvature)
        self.mode, self.root = mode[:, None], root
        self.log_evidence = height - np.log(root.diagonal() * prior.spread).sum() + np.log(prior.share)

    def log_density(self, coefficients: Floats) -> Floats:
        likelihood = np.tensordot(self.counts, log_chances(self.features, coefficients))
        distances = (coefficients - self.prior.mean[:, None]) / self.prior.spread[:, None]
        density: Floats = likelihood - (distances**2).sum(axis=0) / 2
        return density

    def draws(self, count: int, random: np.random.Generator) -> Floats:
        """With a rare class the posterior is skewed, so each draw takes some Crank-Nicolson steps towards it."""
        shape, scale = (len(self.mode), count), np.linalg.inv(self.root).T

        def excess(normals: Floats) -> Floats:
            over: Floats = self.log_density(self.mode + scale @ normals) + np.square(normals).sum(axis=0) / 2
            return over

        normals, stride = random.standard_normal(shape), 1.0
        now = excess(normals)
        for _ in range(_CHAIN_STEPS):
            proposed = np.sqrt(1 - stride**2) * normals + stride * random.standard_normal(shape)
            then = excess(proposed)
            moves = -random.exponential(size=count) < then - now
            normals, now = np.where(moves, proposed, normals), np.where(moves, then, now)
            stride *= 0.7 if moves.mean() < 0.4 else 1
        drawn: Floats = self.mode + scale @ normals
        return drawn


def draw_coefficients(
    features: Floats, counts: Floats, priors: Sequence[Prior], draws: int, random: np.random.Generator
) -> Floats:
    """`counts` is classes by cells. Each prior gets draws by how well it foretold them."""
    seen = counts.any(axis=0)
    fits = [_Fit(features[:, seen], counts[:, seen], prior) for prior in priors]
    evidence = np.array([fit.log_evidence for fit in fits])
    shares = np.exp((evidence - evidence.max()) * _TEMPER)
    numbers = random.multinomial(draws, shares / shares.sum())
    return np.hstack([fit.draws(number, random) for fit, number in zip(fits, numbers, strict=True) if number])
