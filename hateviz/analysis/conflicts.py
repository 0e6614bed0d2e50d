"""Copies of one text that carry different labels."""

import numpy as np

from hateviz.schema import Bools, Ints


def disagrees(keys: Ints, labels: Ints, other_keys: Ints, other_labels: Ints) -> Bools:
    """For each labelled row, whether the others hold a copy of it with another label."""
    known = other_labels >= 0
    distinct, group = np.unique(other_keys[known], return_inverse=True)
    if not len(distinct):
        return np.zeros(len(keys), dtype=bool)
    lowest = np.full(len(distinct), np.iinfo(np.int64).max)
    highest = np.full(len(distinct), -1)
    np.minimum.at(lowest, group, other_labels[known])
    np.maximum.at(highest, group, other_labels[known])
    at = np.minimum(np.searchsorted(distinct, keys), len(distinct) - 1)
    conflicting: Bools = (distinct[at] == keys) & (labels >= 0) & ((lowest[at] != labels) | (highest[at] != labels))
    return conflicting
