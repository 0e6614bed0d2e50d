"""`Workspace`. Each method is the command of the same name, and returns what that prints as JSON."""

import os
from pathlib import Path
from typing import Self

from hateviz.api.arguments import Location, Report, told_to
from hateviz.api.classes import ClassMethods
from hateviz.api.connections import ConnectionMethods
from hateviz.api.datasets import DatasetMethods
from hateviz.api.diagnostics import DiagnosticMethods
from hateviz.api.explanations import ExplanationMethods
from hateviz.api.fairness import FairnessMethods
from hateviz.api.labels import LabelMethods
from hateviz.api.requirements import with_require
from hateviz.api.runs import RunMethods
from hateviz.api.scores import ScoreMethods
from hateviz.api.shortcuts import ShortcutMethods
from hateviz.api.splits import SplitMethods
from hateviz.places import given_path
from hateviz.results.workspace import Backup, Contents, CopiedDatabase, Restored
from hateviz.workspace import backups, contents
from hateviz.workspace.storage import Storage


@with_require
class Workspace(
    ClassMethods,
    SplitMethods,
    DatasetMethods,
    LabelMethods,
    RunMethods,
    ConnectionMethods,
    ScoreMethods,
    DiagnosticMethods,
    ShortcutMethods,
    FairnessMethods,
    ExplanationMethods,
):
    """One folder of datasets, labels and runs. It is made if it does not exist.

    A refusal raises `HatevizError` and changes nothing. A list of records turns into a data frame with
    `pandas.DataFrame(records)`.

    Every method that returns a dict or a list of them also takes `require`: a condition such as `"macro_f1>=0.8"`, or
    a list of them. If one does not hold, it raises `RequirementError`, which has the `result`.

    Args:
        path: The folder. By default `HATEVIZ_WORKSPACE`, or else hateviz's folder among your own data.
        database: A PostgreSQL URL, to keep the database there. By default `HATEVIZ_DATABASE_URL`.
        progress: Called during long work with the share done and a message.
    """

    def __init__(
        self, path: "Location | None" = None, *, database: str | None = None, progress: Report | None = None
    ) -> None:
        self._storage = Storage(path, database)
        self._progress = told_to(progress)

    @property
    def path(self) -> Path:
        """The workspace's folder."""
        return self._storage.folder

    def close(self) -> None:
        """Let go of the database. Leaving a `with` block does the same."""
        self._storage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def list(self) -> Contents:
        """The datasets with their splits and tasks, and the runs with their origin, oldest first."""
        return contents.list_contents(self._storage)

    def backup(self, path: Location) -> Backup:
        """Write a consistent copy as one zip file, whoever is working meanwhile. Returns its path."""
        backups.backup(self._storage, path, self._progress)
        return {"path": os.fspath(path)}

    @classmethod
    def restore(
        cls, backup: Location, path: "Location | None" = None, *, replace: bool = False, progress: Report | None = None
    ) -> Restored:
        """Unpack a backup into an empty folder, and return where it lies.

        Args:
            backup: A file that `backup` wrote.
            path: The folder. By default the same as for `Workspace()`.
            replace: If a workspace is there, move it aside first. It is never deleted.
        """
        return backups.restore(given_path(backup), path, replace, told_to(progress))

    def copy_database(self, url: str) -> CopiedDatabase:
        """Copy the database into an empty one on PostgreSQL. Checkpoints stay. Returns the datasets' names."""
        backups.copy_to_server(self._storage, url, self._progress)
        return {"datasets": self._storage.dataset_names()}
