"""Dividing rows, leaving them out and deleting them."""

from collections.abc import Iterable

from hateviz.api.arguments import several
from hateviz.api.base import WorkspaceBase
from hateviz.results.splits import DeletedDataset, Excluded, Purged, RemovedSplit, Splits
from hateviz.workspace.datasets import deleting, excluding, purging, search, splitting


class SplitMethods(WorkspaceBase):
    def split(self, dataset: str, *, dev: float | None = None, test: float | None = None, seed: int = 0) -> Splits:
        """Take stratified dev and test splits from train, keeping copies together. Returns each split's size.

        Args:
            dev: The share of train that becomes dev. By default a tenth, unless the dataset has a dev split.
            test: The same for test.
        """
        return {"splits": splitting.split_train(self._storage, dataset, dev, test, seed)}

    def set_aside(self, dataset: str, split: str, *, share: float = 0.5, seed: int = 0) -> Splits:
        """Move a share of a split to `SPLIT-held-out`, to score on after learning from the rest.

        Copies stay together, and rows that somebody has answered stay where they are. Returns each split's size.
        """
        return {"splits": splitting.set_aside(self._storage, dataset, split, share, seed)}

    def exclude(
        self, dataset: str, ids: str | Iterable[str], *, split: str | None = None, undo: bool = False
    ) -> Excluded:
        """Leave rows out of training and scoring. Returns how many rows that changed.

        Args:
            split: Needed only where several splits have one of the ids.
            undo: Bring the rows back instead.
        """
        data = self._storage.dataset(dataset)
        positions = search.positions_of(self._storage, data, several(ids), split)
        return {"changed": excluding.exclude(self._storage, data, positions, not undo)}

    def exclude_copies(self, dataset: str, *, source: str = "train", target: str = "test") -> Excluded:
        """Exclude the rows of `source` that are copies or near copies of a text in `target`. Returns how many."""
        from hateviz.workspace.diagnostics import shift  # slow to import

        pair = shift.Pair(self._scope(dataset, split=source), self._scope(dataset, split=target))
        return {"changed": shift.exclude_copies(pair, self._progress)}

    def purge(self, dataset: str, ids: str | Iterable[str], *, split: str | None = None) -> Purged:
        """Erase these rows' texts for good, and exclude the rows. Returns how many.

        The text also goes from other cells, notes, saved slices, job logs and stored results. Other rows that are
        copies of it stay, and `warnings` names them. Backups, exports and trained models are not reached.

        Args:
            split: Needed only where several splits have one of the ids.
        """
        data = self._storage.dataset(dataset)
        positions = search.positions_of(self._storage, data, several(ids), split)
        return purging.purge(self._storage, data, positions, self._progress)

    def remove_split(self, dataset: str, split: str) -> RemovedSplit:
        """Delete a split's rows, and those set aside from it, with their labels and predictions.

        It is refused while a run that learned from the split exists. Returns how many rows went, and the splits left.
        """
        return deleting.remove_split(self._storage, dataset, split)

    def delete_dataset(self, dataset: str) -> DeletedDataset:
        """Delete a dataset with its labels, its runs and their checkpoints. Returns its name."""
        deleting.delete_dataset(self._storage, dataset)
        return {"deleted": dataset}
