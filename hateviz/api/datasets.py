"""Rows in and out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from hateviz.api.arguments import Location, Source, path_or_table, several
from hateviz.api.base import WorkspaceBase
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.datasets.dataset import ImportOptions
from hateviz.formats.datasets.labels import LabelOptions
from hateviz.formats.tables.table import ReadOptions
from hateviz.places import given_path
from hateviz.results.datasets import AppendResult, ExportResult, FetchResult, ImportResult, UndoneAppend
from hateviz.workspace import fetching
from hateviz.workspace.datasets import appending, browsing, exporting, importing

if TYPE_CHECKING:
    import pandas as pd


Names = str | Sequence[str] | None


def _columns(
    text: str | None,
    label: Names,
    id: str | None,
    split: str | Literal[False] | None,
    votes: Names,
    annotator: str | None,
    item: Names,
    context: Names,
) -> ColumnChoice:
    def named(names: Names) -> tuple[str, ...]:
        return tuple(filter(None, several(names or ())))

    labels, split = None if label is None else named(label), "" if split is False else split
    return ColumnChoice(text, labels, id, split, named(votes), annotator, named(item), named(context))


def _label_options(
    threshold: float | None, separator: str | None, out_of: int | None, missing: str | int | Sequence[str | int] | None
) -> LabelOptions:
    marks = None if missing is None else tuple(map(str, [missing] if isinstance(missing, str | int) else missing))
    return LabelOptions(threshold, separator or None, out_of, marks)


class DatasetMethods(WorkspaceBase):
    def fetch(self, name: str, *, source: "Location | None" = None) -> FetchResult:
        """Get the sample, a public dataset or a resource, with any checkpoints that ship for it.

        Args:
            source: A folder that holds its files, in place of a download.
        """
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
        split_column: str | Literal[False] | None = None,
        threshold: float | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        header: bool = True,
        sheet: str | None = None,
        label_separator: str | None = None,
        votes: str | Sequence[str] | None = None,
        annotator_column: str | None = None,
        item: str | Sequence[str] | None = None,
        out_of: int | None = None,
        context: str | Sequence[str] | None = None,
        missing: str | int | Sequence[str | int] | None = None,
    ) -> ImportResult:
        """Add rows to a dataset, which is made if it is new, and return its splits and tasks.

        A column left as None is guessed, and `""` says that there is none. Read `warnings` for what was guessed.

        Args:
            source: A file, a folder, a data frame or a list of dicts.
            split: The split that the rows go into, in place of train or what a split column says.
            label: The column of labels, or one column for each task. Cells that are lists make a label set.
            split_column: The column of split names. With False, no column is taken as the split.
            threshold: For labels that are shares of votes: from this share up, the class is 1.
            quoting: Whether double quotes enclose cells, or are plain text.
            header: Without a header, the columns are named 1, 2, 3.
            label_separator: What joins several labels in one cell. They make a label set.
            votes: A column for each annotator, or one with all of a row's votes. With one vote a line, one a task.
            annotator_column: The column that says who voted.
            item: With one vote a line, the columns that say which lines are one row, beside the text and context.
            out_of: The label cells count yes-votes out of this many.
            context: The columns with what came before the text, oldest first.
            missing: The label cells that mean "no label", in place of the guess.
        """
        columns = _columns(text, label, id, split_column, votes, annotator_column, item, context)
        reading = ReadOptions(encoding, delimiter, quoting, header, sheet)
        options = ImportOptions(split, columns, reading, _label_options(threshold, label_separator, out_of, missing))
        return importing.import_rows(self._storage, dataset, path_or_table(source), options, self._progress)

    def append(
        self,
        dataset: str,
        source: Source,
        *,
        split: str,
        text: str | None = None,
        label: str | Sequence[str] | None = None,
        id: str | None = None,
        split_column: str | Literal[False] | None = None,
        threshold: float | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        header: bool = True,
        sheet: str | None = None,
        label_separator: str | None = None,
        votes: str | Sequence[str] | None = None,
        annotator_column: str | None = None,
        item: str | Sequence[str] | None = None,
        out_of: int | None = None,
        context: str | Sequence[str] | None = None,
        missing: str | int | Sequence[str | int] | None = None,
    ) -> AppendResult:
        """Add rows to a split that exists, and return how many, with each split's size.

        The arguments are those of `import_data`. A column left as None is found as in the dataset's earlier files, or
        else guessed. Read `warnings` for new classes, for ids that were taken, and for copies of other rows.
        """
        columns = _columns(text, label, id, split_column, votes, annotator_column, item, context)
        reading = ReadOptions(encoding, delimiter, quoting, header, sheet)
        options = ImportOptions(split, columns, reading, _label_options(threshold, label_separator, out_of, missing))
        return appending.append(self._storage, dataset, path_or_table(source), options, self._progress)

    def undo_append(self, dataset: str) -> UndoneAppend:
        """Delete the rows that were appended last, with their labels and predictions.

        They are only excluded if a run has learned from them, or while a job runs or somebody is labelling.
        """
        return appending.undo_append(self._storage, dataset)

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
    ) -> ExportResult:
        """Write the rows as they came in, with today's labels, and return how many were written.

        `warnings` names what the file cannot carry, such as a workbook's formulas and other sheets.

        Args:
            path: Its extension picks the format.
            changed_only: Only the corrected rows, with the old label, the new label, who, when and the note.
            log: Every label event, in place of the rows.
            text: False leaves out the texts, and any column that repeats them.
            excluded: False leaves out the excluded rows.
            split_column: Add a column with today's splits, even for one file.
            spreadsheet_safe: In a CSV or TSV, put an apostrophe before what a spreadsheet would run as a formula.
        """
        options = exporting.ExportOptions(split, changed_only, log, text, excluded, split_column, spreadsheet_safe)
        return exporting.export(self._storage, dataset, given_path(path), options, self._progress)
