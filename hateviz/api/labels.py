"""Queues and labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, Records, Source, checked_limit, path_or_table, several
from hateviz.api.base import WorkspaceBase, warn
from hateviz.errors import HatevizError
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.formats.tables.read import read_table
from hateviz.formats.tables.table import ReadOptions, Table
from hateviz.workspace.labels import annotators, labelling, queues

if TYPE_CHECKING:
    pass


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
    ) -> Records:
        """The rows to label first. Rows that somebody has answered are left out, except by `disputed`."""
        scope = self._scope(dataset, run, task, split)
        found = queues.build(
            strategy,
            queues.QueueRequest(
                scope, queues.open_rows(scope), checked_limit(limit), vectors, abs(seed), progress=self._progress
            ),
        )
        warn(found.note)
        columns = (
            self._storage.ids(scope.data, found.positions),
            self._storage.texts(scope.data, found.positions),
            found.scores.tolist(),
            found.positions.tolist(),
        )
        return [
            {"id": row_id, "text": text, "score": score, "reason": found.reason(at)}
            for row_id, text, score, at in zip(*columns, strict=True)
        ]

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
    ) -> Json:
        """Apply a table of `id` and a column a task, whole or not at all.

        Each of `columns` is one annotator's answers.
        """
        found, reading = path_or_table(source), ReadOptions(encoding, delimiter, quoting, sheet=sheet)
        table = found if isinstance(found, Table) else read_table(found, reading, self._progress.between(0, 0.1))
        return labelling.relabel(
            self._storage, dataset, table, annotator, task, split, several(columns), self._progress.between(0.1, 1)
        )

    def undo(self, dataset: str, *, annotator: str | None = None, redo: bool = False) -> Json:
        """Take back this annotator's last action, a whole label file included; with `redo`, bring it back."""
        name = labelling.annotator_name(annotator)
        if (changed := labelling.undo(self._storage, dataset, name, redo, progress=self._progress)) is None:
            raise HatevizError(f"{name} has nothing to {'redo' if redo else 'undo'} here. Check --annotator.")
        return {"changed": changed}

    def agreement(self, dataset: str, *, task: str | None = None) -> Json:
        """Krippendorff's alpha, pairwise kappa, and how many rows are disputed."""
        scope = self._scope(dataset, None, task)
        return annotators.measure_agreement(self._storage, scope.data, scope.task)
