"""Why a run says what it says."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hateviz.api.base import WorkspaceBase, warn
from hateviz.errors import quoted
from hateviz.results.explanations import CapsulesResult, DriversResult

if TYPE_CHECKING:
    from hateviz.api.explanation import Explanation


class ExplanationMethods(WorkspaceBase):
    def explain(
        self,
        run: str,
        text: str,
        *,
        method: str | None = None,
        label: str | None = None,
        task: str | None = None,
        beside: str | None = None,
        iteration: int | None = None,
        context: str | Sequence[str] = (),
    ) -> "Explanation":
        """Score each word of a text for its part in the run's prediction.

        Args:
            method: `contribution`, `ig`, `occlusion`, `attention` or `coupling`. Else all that the model allows.
            label: The class to explain. Else the predicted one.
            beside: A second run of the dataset, which explains the same text and class.
            iteration: The routing iteration, from 1, at which to give the capsules' couplings. Else the last.
            context: What came before the text, oldest first, for a run that reads context.
        """
        from hateviz.api.explanation import Explanation
        from hateviz.text.context import in_context, text_of
        from hateviz.workspace.diagnostics import explanations

        scope = self._scope(None, run, task)
        target = None if label is None else scope.task.index(label)
        whole = in_context(text, [context] if isinstance(context, str) else context)
        if scope.reads_context != (whole != text_of(whole)):
            lacks = (
                "reads context, and was given none" if scope.reads_context else "reads the text alone, not its context"
            )
            warn(f"The run {quoted(run)} {lacks}.")
        with self._asking():
            return Explanation(explanations.figure(scope, whole, [method] if method else [], target, beside, iteration))

    def drivers(self, run: str, split: str, *, task: str | None = None) -> DriversResult:
        """Find, on a sample of the split, the terms behind each class and its errors, and the method to trust."""
        from hateviz.workspace.diagnostics import explanations

        with self._asking():
            return explanations.drivers(self._scope(None, run, task, split), self._progress)

    def capsules(self, run: str, split: str, *, task: str | None = None) -> CapsulesResult:
        """Find, on a sample of the split, which class each capsule serves and which words it takes."""
        from hateviz.workspace.diagnostics import capsules

        return capsules.describe(self._scope(None, run, task, split), self._progress)
