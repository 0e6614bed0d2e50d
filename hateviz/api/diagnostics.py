"""Why a run fails."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, Location, Records
from hateviz.api.base import WorkspaceBase, warn
from hateviz.formats.files import atomic_write
from hateviz.places import given_path

if TYPE_CHECKING:
    pass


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
    ) -> Json:
        """Why two splits differ. For a target in another dataset, `mapping` takes its classes to the source's."""
        from hateviz.workspace.diagnostics import shift

        scope = self._scope(dataset, run, task, source)
        other = shift.counterpart(scope, target_dataset or dataset, target)
        return shift.as_json(shift.diagnosis(shift.Pair(scope, other, mapping or {}), self._progress))

    def slices(self, run: str, split: str, *, task: str | None = None) -> Records:
        """Groups of rows with significantly more errors, then the slices that users have saved."""
        from hateviz.workspace.diagnostics import slices

        scope = self._scope(None, run, task, split)
        warn(scope.caveat)
        return [
            {"description": s.description, "n": s.n, "error_rate": s.error_rate, "q": s.q}
            for s in slices.slices(scope, self._progress) + slices.own_slices(scope)
        ]

    def report(
        self, run: str, path: Location, *, split: str | None = None, task: str | None = None, text: bool = True
    ) -> Json:
        """Write one offline HTML file. Without `text`, it quotes no text and no word of one."""
        from hateviz.workspace.diagnostics import report

        page = report.render(self._scope(None, run, task, split), text, self._progress)
        with atomic_write(given_path(path)) as draft:
            draft.write_text(page, encoding="utf-8")
        return {"path": os.fspath(path)}
