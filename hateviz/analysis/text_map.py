"""Texts laid out on a plane, similar ones together."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from hateviz.schema import Floats

MOST_POINTS = 2000


def lay_out(vectors: Floats, seed: int = 0) -> Floats:
    jittered = vectors + np.random.default_rng(seed).normal(0, 1e-3, vectors.shape)  # copies would hide each other
    if len(vectors) < 10:
        return jittered[:, :2]
    reduced = PCA(min(40, *vectors.shape), random_state=seed).fit_transform(jittered)
    tsne = TSNE(perplexity=min(25, len(vectors) / 4), max_iter=400, angle=0.8, random_state=seed)
    return np.asarray(tsne.fit_transform(reduced))
