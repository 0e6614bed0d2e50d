"""Runs and checkpoints that a new run builds on, as its encoder or its teacher, and which rows they have seen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.models import checkpoint
from hateviz.models.base import Borrowed
from hateviz.models.checkpoint import Seen
from hateviz.models.settings import Settings
from hateviz.models.wrappers import unwrap
from hateviz.naming import operation, option
from hateviz.places import given_path
from hateviz.schema import TRAIN, Bools, Ints, Role, Tasks
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.connections.connection import is_connected
from hateviz.workspace.run_models import model_of, predictor_of
from hateviz.workspace.runs.staleness import is_stale, staleness
from hateviz.workspace.storage import Storage


@dataclass(frozen=True, eq=False)
class Lender:
    name: str
    seen: Seen | None
    load: Callable[[], Any]


def _encoder(name: str, folder: Path, load: Callable[[], Any]) -> Lender:
    if (recipe := checkpoint.read_manifest(folder).recipe) != "transformer":
        raise HatevizError(
            f"{quoted(name)} is a {recipe} model, so it has no tuned encoder to give as vectors. "
            "Name a run of the transformer recipe."
        )
    return Lender(name, checkpoint.load_seen(folder), lambda: unwrap(load().model).base)


def _teacher(storage: Storage, data: Dataset, run: Run, tasks: Tasks, warnings: list[str]) -> Lender:
    name = quoted(run.name)
    if run.dataset != data.name:
        raise HatevizError(f"The teacher {name} is a run of another dataset. Bring it here with {operation('apply')}.")
    if is_connected(run) or run.provenance.checkpoint is None:
        raise HatevizError(f"{name} has no weights in this workspace, and a teacher needs them. Choose another run.")
    if not (answered := [task.name for task in tasks if task.name in run.class_maps(data)]):
        raise HatevizError(f"The teacher {name} answers none of the tasks to learn. Choose another run.")
    if untaught := [task.name for task in tasks if task.name not in answered]:
        warnings.append(f"The teacher {name} does not answer {listed(untaught)}, so only the labels teach that.")
    return Lender(run.name, checkpoint.load_seen(storage.checkpoint(run)), partial(predictor_of, storage, data, run))


@dataclass(frozen=True, eq=False)
class Lenders:
    by_use: dict[str, Lender] = field(default_factory=dict)
    """By the field of `Borrowed` that each fills."""

    @classmethod
    def find(cls, storage: Storage, data: Dataset, settings: Settings, tasks: Tasks, warnings: list[str]) -> "Lenders":
        """Refuses any other encoder, vectors or teacher that cannot be used. No weights are read yet."""
        by_use, runs = {}, {run.name: run for run in storage.runs()}
        for use, name in settings.may_borrow.items():
            if name in ("", DEFAULT_VECTORS):
                continue
            if run := runs.get(name):
                by_use[use] = (
                    _teacher(storage, data, run, tasks, warnings)
                    if use == "teacher"
                    else _encoder(name, storage.checkpoint(run), partial(model_of, storage, run))
                )
                if run.dataset == data.name and is_stale(storage, data, run):
                    warnings.append(
                        f"The {use} {quoted(name)} is out of date, and passes on what it learned then: "
                        f"{staleness(storage, data, run)} since it was trained."
                    )
            elif ((folder := given_path(name)) / checkpoint.MANIFEST).is_file():
                if use == "teacher":
                    raise HatevizError(
                        f"A checkpoint teaches once its classes are matched to the dataset's. Add it with "
                        f"{operation('add_checkpoint')}, and name that run as the teacher."
                    )
                by_use[use] = _encoder(name, folder, partial(checkpoint.read_checkpoint, folder))
            if use in by_use and by_use[use].seen is None:
                warnings.append(
                    f"Nobody knows which texts {quoted(name)} learned from. If it saw dev or test, scores there are "
                    "too high."
                )
        settings.check_sources(by_use)
        return cls(by_use)

    def load(self) -> Borrowed:
        return Borrowed(**{use: lender.load() for use, lender in self.by_use.items()})

    def with_theirs(self, seen: Seen) -> Seen:
        """What a lender saw, the new run has seen through it."""
        known = [lender.seen for lender in self.by_use.values() if lender.seen]
        return {use: np.concatenate([own, *(theirs[use] for theirs in known)]) for use, own in seen.items()}

    def _have_seen(self, texts: list[str]) -> tuple[Bools, Bools]:
        """Which of the texts they learned from, and which others they were stopped on."""
        by_use = checkpoint.seen_by_use(self.with_theirs(checkpoint.seen_texts([], [])), texts)
        fitted = by_use["fitted"] | by_use["adapted"]
        return fitted, by_use["tuned"] & ~fitted

    def check_folds(self, storage: Storage, data: Dataset, train: Ints) -> None:
        if self.by_use and (seen := int(np.logical_or(*self._have_seen(storage.texts(data, train))).sum())):
            raise HatevizError(
                f"{listed([lender.name for lender in self.by_use.values()])} has seen {counted(seen, 'training row')}, "
                f"so no fold would be new to this run. Leave out {option('cv')}, or name a Hugging Face encoder as "
                "the teacher or as vectors with tune=true, which is tuned afresh in each fold."
            )

    def held_out(self, storage: Storage, data: Dataset, train: Ints, usual: Bools) -> Bools:
        """Without a dev split, the rows that stood in for the lenders' do so again, since those learned the rest."""
        theirs = self._have_seen(storage.texts(data, train))[1] if self.by_use else usual
        return theirs if 0 < theirs.mean() < 0.5 else usual

    def roles(self, storage: Storage, data: Dataset, train: Ints, dev: Ints, warnings: list[str]) -> Ints | None:
        """For every row, what it was to the lenders, where that is more than it is to the new run itself."""
        if not self.by_use:
            return None
        texts = storage.texts(data, np.arange(len(data)))
        (fitted, tuned), hashes = self._have_seen(texts), checkpoint.fingerprints(texts)
        # A copy of one of the run's own rows is a leak in the data, which Shift reports for any run.
        fitted &= ~np.isin(hashes, hashes[train])
        elsewhere = ~np.isin(hashes, hashes[np.r_[train, dev]])
        roles = np.where(tuned & elsewhere, Role.TUNED, Role.MISSING)
        roles[dev] = np.where(tuned[dev], Role.TUNED, Role.MISSING)
        roles[fitted] = Role.FITTED
        if leaked := int(((fitted | tuned & elsewhere) & ~data.in_split(TRAIN) & ~data.excluded).sum()):
            warnings.append(
                f"{listed([lender.name for lender in self.by_use.values()])} has seen {counted(leaked, 'row')} outside "
                "train. They count as seen by this run too."
            )
        return roles


def with_unlabelled(storage: Storage, data: Dataset, train: Ints) -> Ints:
    """A teacher also labels train's other rows, but for any whose text stands in dev or another split too."""
    keys, is_train = storage.copy_keys(data), np.zeros(len(data), dtype=bool)
    is_train[data.rows(TRAIN)] = True
    unlabelled = is_train & ~np.logical_or.reduce([labels >= 0 for labels in data.current.values()])
    others = ~unlabelled & ~np.isin(np.arange(len(data)), train)
    return np.union1d(train, np.flatnonzero(unlabelled & ~np.isin(keys, keys[others])))
