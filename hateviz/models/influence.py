"""Influence functions for a linear model (Koh and Liang 2017): how an answer would move without each training row."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from hateviz.features.contrast import Contrast, scaled
from hateviz.schema import Floats

_TOLERANCE, _MOST_STEPS = 3e-3, 100


class Derivatives(NamedTuple):
    """Of each row's loss by the model's outputs, as rows by outputs. The penalty is half of the squared weights."""

    gradients: Floats
    curvatures: Floats
    couplings: Floats | None = None
    """A row's Hessian is the diagonal of its curvatures, less the outer product of these."""


class Scaling(NamedTuple):
    """Of a model that was fitted on features at the scales of a contrast. A row then also acts through those."""

    contrast: Contrast
    weights: Floats
    """Unscaled features by outputs."""


class InfluenceFunction:
    def __init__(
        self,
        transform: Callable[[Sequence[str]], sparse.csr_matrix],
        features: sparse.csr_matrix,
        derivatives: Derivatives,
        to_logits: Floats,
        share: float = 1.0,
        scaling: Scaling | None = None,
    ) -> None:
        """`to_logits` is outputs by classes. `share` is the part of the training rows that `features` has."""
        self._transform, self._to_logits, self._scaling = transform, to_logits, scaling
        self._features = self._as_fitted(features)
        gradients, curvatures, couplings = derivatives
        self._curvatures = (curvatures / share).astype(np.float32)
        self._couplings = None if couplings is None else (couplings / share**0.5).astype(np.float32)
        own = (curvatures if couplings is None else curvatures - couplings**2).max(axis=1)
        self._gradients = gradients * self._looseness(own, share)[:, None]

    def _as_fitted(self, features: sparse.csr_matrix) -> sparse.csr_matrix:
        if self._scaling:
            features = scaled(features, self._scaling.contrast.scales)
        intercept = sparse.csr_matrix(np.ones((features.shape[0], 1), dtype=np.float32))
        return sparse.hstack([features, intercept], "csr", np.float32)

    def _looseness(self, curvature: Floats, share: float) -> Floats:
        """A row is fitted better for being there, so its gradient understates it, most where its words are its own.

        This is the correction of one Newton step, 1 / (1 - leverage), taken from the diagonal of the Hessian.
        """
        squares = self._features.power(2)
        diagonal = 1 + squares.T @ curvature / share
        squares.data /= np.maximum(
            diagonal[squares.indices] - np.repeat(curvature, np.diff(squares.indptr)) * squares.data, 1
        )
        looseness: Floats = 1 + curvature * np.asarray(squares.sum(axis=1))[:, 0]
        return looseness

    def _hessian_times(self, flat: Floats) -> Floats:
        moves = self._features @ flat.reshape(self._features.shape[1], -1)
        pulls = self._curvatures * moves
        if self._couplings is not None:
            pulls -= self._couplings * (self._couplings * moves).sum(axis=1, keepdims=True)
        product: Floats = (self._features.T @ pulls).ravel() + flat
        return product

    def __call__(self, text: str, direction: Floats) -> Floats:
        """For each row, what it adds to the text's logits times `direction`."""
        from scipy.sparse.linalg import LinearOperator, cg  # slow to import, and predicting needs none of it

        wanted = np.outer(self._as_fitted(self._transform([text])).toarray(), self._to_logits @ direction)
        hessian = LinearOperator((wanted.size, wanted.size), self._hessian_times, dtype=np.float32)
        solved, _ = cg(hessian, wanted.astype(np.float32).ravel(), rtol=_TOLERANCE, maxiter=_MOST_STEPS)
        solved = solved.reshape(wanted.shape)
        influences: Floats = -(self._gradients * (self._features @ solved)).sum(axis=1)
        if self._scaling:
            contrast, weights = self._scaling
            influences += contrast.added_by_rows(2 * (solved[:-1] * weights).sum(axis=1) / contrast.scales**2)
        return influences


@runtime_checkable
class HasInfluence(Protocol):
    def influence_function(self, texts: Sequence[str], targets: Floats, task: str, share: float) -> InfluenceFunction:
        """`targets` is rows by classes, as the model was taught them. The rows are that `share` of its own."""
