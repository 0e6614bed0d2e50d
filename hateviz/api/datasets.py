"""Rows in and out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, Location, Source, path_or_table, several
from hateviz.api.base import WorkspaceBase
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.tables.table import ReadOptions
from hateviz.places import given_path
from hateviz.workspace import fetching
from hateviz.workspace.datasets import browsing, exporting, importing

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
