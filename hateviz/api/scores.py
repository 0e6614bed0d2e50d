"""Scoring runs, alone and against each other."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json, Records, checked_limit
from hateviz.api.base import WorkspaceBase, warn
from hateviz.workspace.datasets import browsing
from hateviz.workspace.runs import evaluation, thresholds

if TYPE_CHECKING:
    pass


class ScoreMethods(WorkspaceBase):
    def evaluate(self, run: str, split: str, *, task: str | None = None, labels: str = "current") -> Json:
        """Scores on today's labels, or with `labels="original"` on the imported ones."""
        return evaluation.evaluate(self._scope(None, run, task, split), labels)

    def errors(self, run: str, split: str, *, task: str | None = None, limit: int | None = None) -> Records:
        """The run's mistakes, most confident first."""
        scope = self._scope(None, run, task, split)
        positions = browsing.ordered(
            scope, browsing.matching(scope, browsing.Filter(browsing.WRONG)), checked_limit(limit)
        )
        warn(scope.caveat)
        names = scope.task.classes
        return [
            {
                "id": row.id,
                "text": row.text,
                "label": names[row.label],
                "predicted": names[row.predicted or 0],
                "confidence": row.confidence or 1.0,
            }
            for row in browsing.row_summaries(scope, positions)
        ]

    def compare(self, first: str, second: str, split: str, *, task: str | None = None) -> Json:
        """The second run less the first, on the rows that neither was fitted on."""
        one = self._scope(None, first, task, split)
        found = evaluation.compare(one, self._scope(None, second, one.task.name, split))
        imported = found.imported and asdict(found.imported) | {"ci": list(found.imported.ci)}
        extras = {
            "verdict": found.current.verdict(first, second),
            "left_out": found.left_out,
            "on_imported_labels": imported,
        }
        return asdict(found.current) | {"ci": list(found.current.ci), **extras, "warnings": found.caveats}

    def threshold(
        self, run: str, *, name: str, value: float | None = None, label: str | None = None, task: str | None = None
    ) -> Json:
        """Keep a run with the threshold for `label` (the last class) moved to `value` (the best on dev)."""
        scope = self._scope(None, run, task)
        made, chosen = thresholds.keep_threshold(scope, name, scope.task.index(label or scope.task.classes[-1]), value)
        return {"run": made.name, "threshold": chosen}

    def check(
        self,
        run: str,
        suite: str,
        *,
        by: str = "test",
        task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Records:
        """Accuracy on a functional test suite, `by` test, target `group` or any of its columns."""
        from hateviz.workspace.diagnostics import slices

        found = slices.check(self._scope(None, run, task), suite, by, mapping, self._progress)
        return [{key: value for key, value in entry.items() if key != "wrong"} for entry in found]
