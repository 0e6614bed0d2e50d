"""Rows in and out, and splits."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, Location, Source, path_or_table, several
from hateviz.api.base import WorkspaceBase
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.tables.table import ReadOptions
from hateviz.places import given_path
from hateviz.workspace import fetching
from hateviz.workspace.datasets import browsing, exporting, importing, splitting
from hateviz.workspace.labels import labelling
from hateviz.workspace.runs import registry

if TYPE_CHECKING:
    import pandas as pd


class DatasetMethods(WorkspaceBase):
    def fetch(self, name: str, *, source: "Location | None" = None) -> Json:
        """Get the sample, a public dataset or a resource: downloaded, or from the folder `source`."""
        return fetching.fetch(self._storage, name, given_path(source) if source else None, self._progress)

    def import_data(
        self,
        dataset: str,
        source: Source,
        *,
        split: str | None = None,
        text: str | None = None,
        label: str | Sequence[str] | None = None,
        id: str | None = None,
        split_column: str | None = None,
        threshold: float | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        header: bool = True,
        sheet: str | None = None,
    ) -> Json:
        """Add a file, a folder or a data frame. A column left as None is guessed; `""` says that there is none."""
        columns = ColumnChoice(text, None if label is None else tuple(filter(None, several(label))), id, split_column)
        options = importing.ImportOptions(
            split, columns, ReadOptions(encoding, delimiter, quoting, header, sheet), threshold
        )
        return importing.import_rows(self._storage, dataset, path_or_table(source), options, self._progress)

    def split(self, dataset: str, *, dev: float | None = None, test: float | None = None, seed: int = 0) -> Json:
        """Take stratified dev and test splits from train, a tenth each by default, keeping copies together."""
        return {"splits": splitting.split_train(self._storage, dataset, dev, test, abs(seed))}

    def set_aside(self, dataset: str, split: str, *, share: float = 0.5, seed: int = 0) -> Json:
        """Move part of a split to `SPLIT-held-out`, to score on after learning from the rest."""
        return {"splits": splitting.set_aside(self._storage, dataset, split, share, abs(seed))}

    def rows(
        self, dataset: str, *, split: str | None = None, run: str | None = None, task: str | None = None
    ) -> "pd.DataFrame":
        """`id`, `split`, `text`, `excluded` and each task's current label; with a run, `predicted` and `confidence`.

        The predictions are for `task`. A task that has one of those names gets the column `NAME_label`.
        """
        import pandas as pd

        scope = self._scope(dataset, run, task) if run else None
        return pd.DataFrame(browsing.columns_of(self._storage, self._storage.dataset(dataset), split, scope))

    def export(
        self,
        dataset: str,
        path: Location,
        *,
        split: str | None = None,
        changed_only: bool = False,
        log: bool = False,
        text: bool = True,
        excluded: bool = True,
        split_column: bool = False,
        spreadsheet_safe: bool = False,
    ) -> Json:
        """Write the rows as they came in, with today's labels. The extension picks the format."""
        options = exporting.ExportOptions(split, changed_only, log, text, excluded, split_column, spreadsheet_safe)
        return exporting.export(self._storage, dataset, given_path(path), options, self._progress)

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
