"""`Workspace`. Each method is the command of the same name, and returns what that prints as JSON."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hateviz.api.arguments import Json, Location, Report, told_to
from hateviz.api.classes import ClassMethods
from hateviz.api.datasets import DatasetMethods
from hateviz.api.diagnostics import DiagnosticMethods
from hateviz.api.explanations import ExplanationMethods
from hateviz.api.labels import LabelMethods
from hateviz.api.runs import RunMethods
from hateviz.api.scores import ScoreMethods
from hateviz.api.splits import SplitMethods
from hateviz.places import given_path
from hateviz.workspace import backups
from hateviz.workspace.runs import evaluation
from hateviz.workspace.storage import Storage

if TYPE_CHECKING:
    pass


class Workspace(
    ClassMethods,
    SplitMethods,
    DatasetMethods,
    LabelMethods,
    RunMethods,
    ScoreMethods,
    DiagnosticMethods,
    ExplanationMethods,
):
    """One folder of datasets, labels and runs. It is made if it does not exist.

    A refusal raises `HatevizError` and changes nothing. A list of records turns into a data frame with
    `pandas.DataFrame(records)`. `progress` is called with the share done and a message.
    """

    def __init__(
        self,
        path: "Location | None" = None,
        *,
        database: str | None = None,
        progress: Report | None = None,
    ) -> None:
        self._storage = Storage(path, database)
        self._progress = told_to(progress)

    @property
    def path(self) -> Path:
        return self._storage.folder

    def close(self) -> None:
        self._storage.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def list(self) -> Json:
        """The datasets and the runs."""
        storage, runs = self._storage, []
        for run in storage.runs():
            provenance = {
                key: getattr(run.provenance, key)
                for key in ("recipe", "settings", "seed", "label_version", "parent", "adapted_to")
            }
            changed = evaluation.labels_changed(storage, storage.dataset(run.dataset), run)
            runs.append({"name": run.name, "dataset": run.dataset, **provenance, "labels_changed": changed})
        datasets = [
            {"name": name, **self._described(name), "label_version": storage.dataset(name).label_version}
            for name in storage.dataset_names()
        ]
        return {"datasets": datasets, "runs": runs}

    def backup(self, path: Location) -> Json:
        """Write a consistent copy as one zip file, whoever is working meanwhile."""
        backups.backup(self._storage, given_path(path), self._progress)
        return {"path": os.fspath(path)}

    @classmethod
    def restore(
        cls, backup: Location, path: "Location | None" = None, *, replace: bool = False, progress: Report | None = None
    ) -> Json:
        """Unpack a backup into an empty folder. With `replace`, a workspace there is first moved aside."""
        return backups.restore(given_path(backup), path, replace, told_to(progress))

    def copy_database(self, url: str) -> Json:
        """Copy the database into an empty one on PostgreSQL. Checkpoints stay in the folder."""
        backups.copy_to_server(self._storage, url, self._progress)
        return {"datasets": self._storage.dataset_names()}
