"""Queues and labels."""

from collections.abc import Sequence

from hateviz.api.arguments import Source, checked_limit, path_or_table, several
from hateviz.api.base import WorkspaceBase, warn
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions, Table
from hateviz.results.labels import Agreement, QueuedRow, RelabelResult, UndoResult
from hateviz.workspace.labels import annotators, labelling, queues, undoing


class LabelMethods(WorkspaceBase):
    def queue(
        self,
        dataset: str,
        split: str,
        strategy: str,
        *,
        run: str | None = None,
        task: str | None = None,
        limit: int | None = None,
        vectors: str = DEFAULT_VECTORS,
        seed: int = 0,
    ) -> list[QueuedRow]:
        """List the rows to label first. Rows that somebody has answered are left out, except by `disputed`.

        Args:
            strategy: errors, suspect, repair, uncertain, conflicts, disputed, unlabelled, random or unsure.
            run: For a strategy that needs one; the newest if not given.
            vectors: The sentence vectors of `suspect` and `repair`: wordllama, or a Hugging Face encoder.
        """
        scope = self._scope(dataset, run, task, split)
        request = queues.QueueRequest(scope, strategy, limit=checked_limit(limit), encoder=vectors, seed=abs(seed))
        queue = queues.build(request, self._progress)
        warn(queue.note)
        return queues.rows_of(scope, queue)

    def relabel(
        self,
        dataset: str,
        source: Source,
        *,
        annotator: str | None = None,
        task: str | None = None,
        split: str | None = None,
        columns: str | Sequence[str] = (),
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        sheet: str | None = None,
    ) -> RelabelResult:
        """Apply a table of labels, whole or not at all, and count the rows that it changed and left unchanged.

        Args:
            source: A file or a table with `id` and a column for each task. An empty cell leaves its label alone.
            split: The split, where several have the same id.
            columns: Columns that each hold one annotator's answers to `task`, and are named after that annotator.
        """
        table, reading = path_or_table(source), ReadOptions(encoding, delimiter, quoting, sheet=sheet)
        if not isinstance(table, Table):
            table = read_table(table, reading, self._progress.between(0, 0.1))
        return labelling.relabel(
            self._storage, dataset, table, annotator, task, split, several(columns), self._progress.between(0.1, 1)
        )

    def undo(self, dataset: str, *, annotator: str | None = None, redo: bool = False) -> UndoResult:
        """Take back this annotator's last action, a whole label file included; with `redo`, bring it back."""
        data = self._storage.dataset(dataset)
        return {"changed": undoing.undo(self._storage, data, annotator, redo=redo, progress=self._progress).changed}

    def agreement(self, dataset: str, *, task: str | None = None) -> Agreement:
        """Measure how far annotators agree: Krippendorff's alpha, Cohen's kappa for each pair, and the disputes."""
        return annotators.measure_agreement(self._scope(dataset, None, task))
