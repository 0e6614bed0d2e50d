"""Classes and tasks. Each method returns the dataset's splits and tasks as they then are."""

from collections.abc import Sequence

from hateviz.api.arguments import several
from hateviz.api.base import WorkspaceBase
from hateviz.results.classes import MergedTasks, TaskList
from hateviz.workspace.datasets import classes
from hateviz.workspace.labels import merging


class ClassMethods(WorkspaceBase):
    def add_task(
        self,
        dataset: str,
        name: str,
        class_names: Sequence[str],
        *,
        parent: str | None = None,
        under: str | Sequence[str] = (),
    ) -> TaskList:
        """Add a task, with the harmless class first. With `parent`, it applies only `under` those of its classes."""
        return classes.add_task(self._storage, dataset, name, several(class_names), parent, several(under))

    def rename_task(self, dataset: str, name: str, new_name: str) -> TaskList:
        """Rename a task, and its column in exports."""
        return classes.rename_task(self._storage, dataset, name, new_name)

    def merge_tasks(self, dataset: str, name: str, into: str, *, annotator: str | None = None) -> MergedTasks:
        """Fill the unlabelled rows of `into` from the task `name`, which then goes. Classes are matched by name.

        Where both have a label, that of `into` stands; `differed` counts the rows where the two did.
        `undo` takes the merge back.
        """
        return merging.merge_tasks(self._storage, dataset, name, into, annotator)

    def add_class(self, dataset: str, name: str | Sequence[str], *, task: str | None = None) -> TaskList:
        """Add a class, or a list of them, after those that the task has."""
        return classes.add_classes(self._storage, dataset, task, several(name))

    def rename_class(self, dataset: str, name: str, new_name: str, *, task: str | None = None) -> TaskList:
        """Rename a class, in exports too."""
        return classes.rename_class(self._storage, dataset, task, name, new_name)

    def merge_classes(
        self, dataset: str, name: str, into: str, *, task: str | None = None, annotator: str | None = None
    ) -> TaskList:
        """Count the class `name` as the class `into`, in labels, predictions and exports. `undo` takes that back."""
        return merging.merge_classes(self._storage, dataset, task, name, into, annotator)
