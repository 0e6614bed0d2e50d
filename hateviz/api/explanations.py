"""Why a run says what it says."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from hateviz.api.arguments import Json
from hateviz.api.base import WorkspaceBase

if TYPE_CHECKING:
    from hateviz.api.classifier import Explanation


class ExplanationMethods(WorkspaceBase):
    def explain(
        self, run: str, text: str, *, method: str | None = None, label: str | None = None, task: str | None = None
    ) -> "Explanation":
        """By one method, or by all that the model offers; for the class `label`, or the predicted one."""
        from hateviz.api.classifier import Explanation
        from hateviz.workspace.diagnostics import explanations

        scope = self._scope(None, run, task)
        return Explanation(
            explanations.explain(
                scope, text, [method] if method else None, None if label is None else scope.task.index(label)
            )
        )

    def drivers(self, run: str, split: str, *, task: str | None = None) -> Json:
        """Over a sample of the split: the terms that drive each class and its errors, and how faithful each
        method is.
        """
        from hateviz.workspace.diagnostics import explanations

        scope = self._scope(None, run, task, split)
        found = explanations.survey_split(scope, self._progress, afresh=True)
        drivers = [
            {"class": scope.task.classes[d.label], "outcome": d.outcome, "terms": list(map(asdict, d.terms))}
            for d in found.drivers
        ]
        return {
            "n": found.n,
            "best_method": found.best,
            "methods": list(map(asdict, found.measured)),
            "drivers": drivers,
        }
