"""Dividing rows, leaving them out and deleting them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, several
from hateviz.api.base import WorkspaceBase
from hateviz.workspace.datasets import splitting
from hateviz.workspace.labels import labelling
from hateviz.workspace.runs import registry

if TYPE_CHECKING:
    pass


class SplitMethods(WorkspaceBase):
    def split(self, dataset: str, *, dev: float | None = None, test: float | None = None, seed: int = 0) -> Json:
        """Take stratified dev and test splits from train, a tenth each by default, keeping copies together."""
        return {"splits": splitting.split_train(self._storage, dataset, dev, test, abs(seed))}

    def set_aside(self, dataset: str, split: str, *, share: float = 0.5, seed: int = 0) -> Json:
        """Move part of a split to `SPLIT-held-out`, to score on after learning from the rest."""
        return {"splits": splitting.set_aside(self._storage, dataset, split, share, abs(seed))}

    def exclude(self, dataset: str, ids: str | Iterable[str], *, split: str | None = None, undo: bool = False) -> Json:
        """Leave rows out of training and scoring, or with `undo` bring them back."""
        positions = labelling.positions_of(self._storage, self._storage.dataset(dataset), several(ids), split)
        return {"changed": splitting.exclude(self._storage, dataset, positions, not undo)}

    def exclude_copies(self, dataset: str, *, source: str = "train", target: str = "test") -> Json:
        """Exclude the rows of `source` that are copies or near copies of a text in `target`."""
        from hateviz.workspace.diagnostics import shift

        scope = self._scope(dataset, split=source)
        copies = shift.diagnosis(
            shift.Pair(scope, self._scope(dataset, split=target)), self._progress
        ).leaks.source_in_target
        return {"changed": splitting.exclude(self._storage, dataset, scope.rows[copies.exact + copies.near])}

    def purge(self, dataset: str, ids: str | Iterable[str], *, split: str | None = None) -> Json:
        """Erase these rows' texts for good."""
        positions = labelling.positions_of(self._storage, self._storage.dataset(dataset), several(ids), split)
        return {"purged": splitting.purge(self._storage, dataset, positions)}

    def delete_dataset(self, dataset: str) -> Json:
        """Delete a dataset with its labels and its runs."""
        registry.delete_dataset(self._storage, dataset)
        return {"deleted": dataset}
