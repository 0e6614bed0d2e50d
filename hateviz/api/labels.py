"""Queues and labels."""

from collections.abc import Sequence

from hateviz.api.arguments import Source, checked_limit, path_or_table, several
from hateviz.api.base import DATASET_VECTORS, WorkspaceBase, warn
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
        vectors: str | None = DATASET_VECTORS,
        seed: int = 0,
        annotator: str | None = None,
        overlap: bool = False,
    ) -> list[QueuedRow]:
        """List the rows to label first. Rows that somebody has answered are left out, except by `disputed`.

        Args:
            strategy: audit, errors, suspect, repair, uncertain, conflicts, disputed, unlabelled, random or unsure.
                `audit` is a sample for `estimate`. It is kept, and asking again goes on where the labels end.
            run: For a strategy that needs one; the newest if not given.
            vectors: The sentence vectors of `suspect` and `repair`: wordllama, multilingual, or a Hugging Face
                encoder. If not given, those that the method `vectors` chose for the dataset.
            annotator: Leave out the rows that this person skipped.
            overlap: List rows that only others have answered too, and first, so that agreement can be measured.
        """
        scope = self._scope(dataset, run, task, split)
        name = labelling.annotator_name(annotator) if annotator or overlap else None
        encoder = self._encoder(dataset, vectors, is_used=strategy in queues.WITH_VECTORS)
        request = queues.QueueRequest(scope, strategy, "", name, overlap, checked_limit(limit), encoder, abs(seed))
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
            self._storage,
            dataset,
            table,
            annotator,
            task,
            split,
            several(columns),
            self._progress.between(0.1, 1),
            warn=warn,
        )

    def undo(
        self, dataset: str, *, annotator: str | None = None, redo: bool = False, merge: bool = False
    ) -> UndoResult:
        """Take back this annotator's last action, be it one answer, a whole label file or a merge.

        Args:
            redo: Bring back the action that was last taken back.
            merge: Take back the dataset's last merge of classes or tasks, whoever made it. Labels given since stay.

        Returns:
            How many rows have another label now. What was taken back is logged.
        """
        if merge:
            undone = undoing.undo_merge(self._storage, dataset, annotator, redo)
        else:
            undone = undoing.undo(self._storage, dataset, annotator, redo=redo, progress=self._progress)
        warn(undone.message)
        return {"changed": undone.changed}

    def agreement(self, dataset: str, *, task: str | None = None) -> Agreement:
        """Measure how far annotators agree, counting both the imported votes and the answers given here.

        Returns:
            Krippendorff's alpha, each annotator's agreement and strictness, Cohen's kappa for each pair, and how many
            rows are disputed.
        """
        return annotators.measure_agreement(self._scope(dataset, None, task))
