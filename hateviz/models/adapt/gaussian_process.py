"""A Gaussian process for yes/no labels: its posterior, and the rows that it would learn most from."""

import numpy as np
from scipy import linalg, sparse, special

from hateviz.schema import Floats, Ints

_COMMON = 0.04
"""A feature that more than this share of the rows have is multiplied faster as a dense column."""


def gram(rows: sparse.csr_matrix, variances: Floats) -> Floats:
    """`rows @ diag(variances) @ rows.T`, in single precision."""
    scaled = (rows @ sparse.diags(np.sqrt(variances))).astype(np.float32)
    is_common = scaled.getnnz(axis=0) > _COMMON * rows.shape[0]
    common, rare = scaled[:, is_common].toarray(), scaled[:, ~is_common]
    products: Floats = common @ common.T + (rare @ rare.T).toarray()
    return products


def posterior(kernel: Floats, mean: Floats, is_class: Floats) -> tuple[Floats, float]:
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


def most_telling(covariance: Floats, p: Floats, known: int, count: int) -> tuple[Ints, Floats]:
    """Of the rows after the first `known`, those whose labels would most lessen the uncertainty about the rest.

    Also by how much. `p` is each row's chance of a yes: a row near even both tells most and matters most.
    """
    noise = (1 / np.maximum(p * (1 - p), 0.02)).astype(np.float32)
    across, given = covariance[:known, known:], covariance[:known, :known] + np.diag(noise[:known])
    start = covariance[known:, known:] - across.T @ np.linalg.solve(given, across)
    noise, count = noise[known:], min(count, len(start))
    matters, variances = noise**-2, start.diagonal().copy()
    squares = matters @ start**2
    # The covariance after each pick is `start - steps.T @ steps`. Only what the gains need of it is kept up.
    steps, chosen, gains = np.zeros((count, len(start)), np.float32), np.zeros(count, np.int64), np.zeros(count)
    for turn in range(count):
        # What a row says of itself is left out: the score is on other rows.
        gain = (squares - matters * variances**2) / (variances + noise)
        gain[chosen[:turn]] = -np.inf
        best = chosen[turn] = gain.argmax()
        gains[turn], earlier = max(gain[best], 0) / matters.sum(), steps[:turn]
        step = steps[turn] = (start[best] - earlier[:, best] @ earlier) / np.sqrt(variances[best] + noise[best])
        weighed = matters * step
        squares += step * (step * (weighed @ step) - 2 * (start @ weighed - (earlier @ weighed) @ earlier))
        variances -= step**2
    return chosen, gains
