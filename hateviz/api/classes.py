"""Classes and tasks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, several
from hateviz.api.base import WorkspaceBase
from hateviz.workspace.datasets import classes
from hateviz.workspace.labels import labelling

if TYPE_CHECKING:
    pass


class ClassMethods(WorkspaceBase):
    def add_task(
        self,
        dataset: str,
        name: str,
        class_names: Sequence[str],
        *,
        parent: str | None = None,
        under: str | Sequence[str] = (),
    ) -> Json:
        """With `parent`, the task applies only `under` those of the parent's classes."""
        classes.add_task(self._storage, dataset, name, several(class_names), parent, several(under))
        return self._described(dataset)

    def rename_task(self, dataset: str, name: str, new_name: str) -> Json:
        classes.rename_task(self._storage, dataset, name, new_name)
        return self._described(dataset)

    def merge_tasks(self, dataset: str, name: str, into: str) -> Json:
        """Where both have a label, that of `into` stands; `differed` counts the rows where the two did."""
        differed = classes.merge_tasks(self._storage, dataset, name, into, labelling.annotator_name())
        return self._described(dataset) | {"differed": differed}

    def add_class(self, dataset: str, name: str, *, task: str | None = None) -> Json:
        classes.add_class(self._storage, dataset, task, name)
        return self._described(dataset)

    def rename_class(self, dataset: str, name: str, new_name: str, *, task: str | None = None) -> Json:
        classes.rename_class(self._storage, dataset, task, name, new_name)
        return self._described(dataset)

    def merge_classes(self, dataset: str, name: str, into: str, *, task: str | None = None) -> Json:
        classes.merge_classes(self._storage, dataset, task, name, into)
        return self._described(dataset)
