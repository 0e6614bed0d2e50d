"""Why a run fails. Each method imports its operation late, since they bring scikit-learn."""

import os
from collections.abc import Mapping

from hateviz.api.arguments import Location, checked_limit
from hateviz.api.base import WorkspaceBase, warn
from hateviz.formats.files import atomic_write
from hateviz.results.blame import BlamedRow
from hateviz.results.diagnostics import DatasetVectors, Guide, ReportFile, Shift, WeakSlice
from hateviz.workspace.datasets import vectors


class DiagnosticMethods(WorkspaceBase):
    def shift(
        self,
        dataset: str,
        source: str,
        target: str,
        *,
        run: str | None = None,
        task: str | None = None,
        target_dataset: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Shift:
        """Say how the split `target` differs from `source`. Returns a summary, and the evidence for each cause.

        Args:
            run: Also measure what each cause costs this run.
            target_dataset: Where the target is, if in another dataset.
            mapping: For each of that dataset's classes, the source's class that it means.
        """
        from hateviz.workspace.diagnostics import shift

        scope = self._scope(dataset, run, task, source)
        pair = shift.Pair(scope, shift.counterpart(scope, target_dataset or dataset, target), mapping or {})
        with self._asking():  # only a target in another dataset needs the model
            return shift.as_result(pair, shift.diagnosis(pair, self._progress))

    def guide(self, run: str, split: str, *, task: str | None = None) -> Guide:
        """Say where a run stands on a split of new texts, and what to do next.

        The steps are to measure it with an audit, diagnose the split, adapt the run, and check that this helped.
        Each says what 25 more labels would buy, and when to stop.
        """
        from hateviz.workspace.diagnostics import guide

        return guide.with_diagnosis(self._scope(None, run, task, split), self._progress)

    def slices(self, run: str, split: str, *, task: str | None = None) -> list[WeakSlice]:
        """Return the groups of rows with significantly more errors, then the slices that users have saved."""
        from hateviz.workspace.diagnostics import slices

        scope = self._scope(None, run, task, split)
        warn(scope.caveat)
        warn(vectors.warning(self._storage, scope.data))
        every = slices.weak_slices(scope, self._progress) + slices.saved_slices(scope)
        return [WeakSlice(description=s.description, n=s.n, error_rate=s.error_rate, q=s.q) for s in every]

    def blame(
        self,
        run: str,
        id: str,
        *,
        split: str | None = None,
        limit: int | None = 10,
        task: str | None = None,
        label: str | None = None,
    ) -> list[BlamedRow]:
        """Return the training rows that most push the run to its answer for one row, most first.

        For a run that was not trained here they are only the nearest rows with that label, and `method` says so.

        Args:
            split: The row's split. Needed only where several have that id.
            limit: At most 200.
            label: The class to trace. Else the one that the run predicts.
        """
        from hateviz.explain.blame import INFLUENCE
        from hateviz.workspace.diagnostics import blame

        scope, most = self._scope(None, run, task, split), checked_limit(limit) or blame.MOST_LISTED
        found = blame.of_row(scope, str(id), split, label, most, self._progress)
        for note in [blame.MEANINGS[found.method] * (found.method != INFLUENCE), *found.notes]:
            warn(note)
        return blame.as_results(found)

    def report(
        self, run: str, path: Location, *, split: str | None = None, task: str | None = None, text: bool = True
    ) -> ReportFile:
        """Write one offline HTML file about a run, and return its path.

        Args:
            split: By default test, or else dev.
            text: If false, the report quotes no text and no word of one.
        """
        from hateviz.workspace.diagnostics import report

        target = self._storage.output_path(path)
        page = report.render(self._scope(None, run, task, split), text, self._progress)
        with atomic_write(target) as draft:
            draft.write_text(page, encoding="utf-8")
        return {"path": os.fspath(path)}

    def vectors(self, dataset: str, name: str | None = None) -> DatasetVectors:
        """Return the dataset's sentence vectors, after choosing `name` if that is given.

        Similar rows, slices, the map, the queues `suspect` and `repair`, and adapting use them.

        Args:
            name: multilingual, wordllama (the English default), or an encoder's name on Hugging Face, which is
                downloaded now.
        """
        data = self._storage.dataset(dataset)
        if name is not None:
            vectors.choose(self._storage, data, name)
        return vectors.describe(self._storage, data)
