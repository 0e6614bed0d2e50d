"""Dividing rows into splits."""

from collections.abc import Mapping

import numpy as np

from hateviz.errors import HatevizError, listed, quoted
from hateviz.models.folds import stratified_parts
from hateviz.naming import option
from hateviz.schema import DEV, TEST, TRAIN, Ints
from hateviz.store import datasets
from hateviz.store.datasets import Dataset
from hateviz.workspace.scope import Scope
from hateviz.workspace.storage import Storage, checked_name

_FEWEST_TO_HALVE = 20


def _carve(storage: Storage, data: Dataset, positions: Ints, shares: Mapping[str, float], seed: int) -> dict[str, Ints]:
    strata = [values[positions] for values in data.current.values()]
    sizes = [1 - sum(shares.values()), *shares.values()]
    parts = stratified_parts(storage.copy_keys(data)[positions], strata, sizes, abs(seed))
    if len(np.unique(parts)) <= len(shares):
        raise HatevizError(
            f"Too few different texts to fill {listed(shares)}. Give larger shares, or import more rows."
        )
    return {name: positions[parts == index] for index, name in enumerate(shares, 1)}


def split_train(
    storage: Storage, dataset: Dataset | str, dev: float | None = None, test: float | None = None, seed: int = 0
) -> dict[str, int]:
    """Take dev and test from train. A share that is not given is a tenth, unless that split exists."""
    with storage.editing(dataset) as (tx, data):
        requested = {
            split: 0.1 * (split not in data.splits) if share is None else share
            for split, share in ((DEV, dev), (TEST, test))
        }
        if not (min(requested.values()) >= 0 and sum(requested.values()) < 1):
            raise HatevizError(
                f"{option('dev')} and {option('test')} are shares that must leave some rows for train. Try 0.1 each."
            )
        shares = {split: share for split, share in requested.items() if share}
        if taken := [split for split in shares or requested if split in data.splits]:
            raise HatevizError(
                f"{quoted(data.name)} already has {listed(taken)}, and splitting again would mix them. "
                f"Ask only for a split that it lacks."
            )
        datasets.set_splits(tx, data, _carve(storage, data, np.flatnonzero(data.in_split(TRAIN)), shares, seed))
        return datasets.load(tx, data.name).splits


def held_out_name(split: str) -> str:
    return f"{split}-held-out"


def is_held_out(split: str) -> bool:
    return split.endswith(held_out_name(""))


def set_aside(
    storage: Storage, dataset: Dataset | str, split: str, share: float = 0.5, seed: int = 0
) -> dict[str, int]:
    """Keep part of a split for scoring before learning from the rest. Copies stay together, answered rows stay put."""
    if not 0 < share < 1:
        raise HatevizError("The share to set aside must lie between 0 and 1. Try 0.5.")
    with storage.editing(dataset) as (tx, data):
        if (target := checked_name("split", held_out_name(split))) in data.splits:
            raise HatevizError(f"Part of {quoted(split)} is already set aside, as {quoted(target)}. Score on that.")
        keys, in_split = storage.copy_keys(data), data.in_split(split)
        answered = np.logical_or.reduce([np.zeros(len(data), dtype=bool), *data.answered.values()])
        free = np.flatnonzero(in_split & ~np.isin(keys, keys[in_split & answered]))
        datasets.set_splits(tx, data, _carve(storage, data, free, {target: share}, seed))
        return datasets.load(tx, data.name).splits


def needs_held_out(data: Dataset, split: str, task: str) -> bool:
    """Whether learning from this split would leave nothing of its kind to score on."""
    is_test = split not in (TRAIN, DEV) and not is_held_out(split) and held_out_name(split) not in data.splits
    untouched = data.in_split(split) & (data.imported[task] >= 0) & ~data.answered[task]
    return is_test and int(untouched.sum()) >= _FEWEST_TO_HALVE


def ensure_held_out(scope: Scope) -> str:
    """The split to score on after learning from this one."""
    data, split = scope.data, scope.split
    is_needed = needs_held_out(data, split, scope.task.name)
    splits = set_aside(scope.storage, data, split) if is_needed else data.splits
    return held_out_name(split) if held_out_name(split) in splits else split
