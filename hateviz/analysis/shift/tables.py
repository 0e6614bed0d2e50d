"""Arithmetic on tables of something by class. The first axis holds the estimate, and then its bootstrap draws."""

import numpy as np

from hateviz.schema import Floats

_TINY = 1e-9
_ROUNDS = 25


def as_shares(counts: Floats) -> Floats:
    """Along the last axis."""
    positive = np.maximum(counts, _TINY)
    shares: Floats = positive / positive.sum(axis=-1, keepdims=True)
    return shares


def class_shares(tables: Floats) -> Floats:
    return as_shares(tables.sum(axis=1))


def resampled(tables: Floats, shares: Floats) -> Floats:
    """With other class shares, where each class looks as it did."""
    scaled: Floats = tables / np.maximum(tables.sum(axis=1, keepdims=True), _TINY) * shares[:, None]
    return scaled


def relabelled(tables: Floats, shares: Floats) -> Floats:
    """With other class shares, where the same texts get other labels and the odds ratios hold."""
    sizes = tables.sum(axis=2, keepdims=True)
    for _ in range(_ROUNDS):
        tables = as_shares(resampled(tables, shares)) * sizes
    return tables


def with_noise(tables: Floats, rate: Floats, towards: Floats) -> Floats:
    """A share `rate` of the labels is drawn again from `towards`, whatever the text."""
    rate = rate[:, None, None]
    noisy: Floats = (1 - rate) * tables + rate * tables.sum(axis=2, keepdims=True) * towards[:, None]
    return noisy


def without_noise(tables: Floats, rate: Floats, towards: Floats) -> Floats:
    clean: Floats = as_shares(with_noise(tables, rate / (rate - 1), towards)) * tables.sum(axis=2, keepdims=True)
    return clean


def z_scores(draws: Floats) -> Floats:
    z: Floats = draws[0] / np.maximum(draws[1:].std(axis=0), _TINY)
    return z


def at_most_as_far(move: Floats, limit: Floats) -> Floats:
    """As much of a move of the class shares as `limit` goes the same way."""
    along = (move * limit).sum(axis=-1, keepdims=True) / np.maximum((move**2).sum(axis=-1, keepdims=True), _TINY)
    part: Floats = move * np.clip(along, 0, 1)
    return part
