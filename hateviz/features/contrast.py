"""How well each feature alone tells classes apart: the log-count ratio of Wang and Manning (2012)."""

import numpy as np
from scipy import sparse

from hateviz.schema import Floats

_LEAST = 0.5
"""A feature that is as common in every class can still tell something beside others."""


class Contrast:
    def __init__(self, features: sparse.csr_matrix, targets: Floats, share: float = 1.0) -> None:
        """`targets` is rows by classes. The rows are that `share` of all."""
        self._has, self._targets = presence(features), targets[:, targets.any(axis=0)]
        self._counts = 1 + self._has.T @ self._targets / share
        log_shares = np.log(self._counts / self._counts.sum(axis=0))
        self._deviations = log_shares - log_shares.mean(axis=1, keepdims=True)
        self.scales: Floats = np.hypot(_LEAST, 2 * log_shares.std(axis=1)).astype(np.float32)
        """With two classes, twice the spread is the size of the log ratio. `blame` needs it smooth at 0."""

    def added_by_rows(self, weights: Floats) -> Floats:
        """What each row adds to `weights @ scales`, to first order."""
        signed = (4 / self._targets.shape[1] * weights / self.scales)[:, None] * self._deviations
        by_class = self._has @ (signed / self._counts - signed.sum(axis=0) / self._counts.sum(axis=0))
        added: Floats = (self._targets * by_class).sum(axis=1)
        return added


def presence(features: sparse.csr_matrix) -> sparse.csr_matrix:
    """1 wherever a row has a feature. scipy's `sign` would first sort every row."""
    return sparse.csr_matrix((np.sign(features.data), features.indices, features.indptr), features.shape)


def scaled(features: sparse.csr_matrix, scales: Floats) -> sparse.csr_matrix:
    values = features.data * scales[features.indices]
    return sparse.csr_matrix((values, features.indices, features.indptr), features.shape)
