"""Scoring runs, alone and against each other."""

from collections.abc import Mapping

from hateviz.api.arguments import checked_limit
from hateviz.api.base import WorkspaceBase, warn
from hateviz.results.scores import Comparison, Evaluation, Mistake, SuiteScore, ThresholdRun
from hateviz.workspace.runs import comparison, evaluation, thresholds


class ScoreMethods(WorkspaceBase):
    def evaluate(self, run: str, split: str, *, task: str | None = None, labels: str = "current") -> Evaluation:
        """Score a run on a split. Returns macro-F1 with its interval, the confusion matrix and each class's scores.

        Args:
            labels: `"current"` for today's labels, or `"original"` for the imported ones.
        """
        return evaluation.evaluate(self._scope(None, run, task, split), labels)

    def errors(self, run: str, split: str, *, task: str | None = None, limit: int | None = None) -> list[Mistake]:
        """Return the run's mistakes, most confident first."""
        scope = self._scope(None, run, task, split)
        warn(scope.caveat)
        return evaluation.mistakes(scope, checked_limit(limit))

    def compare(self, first: str, second: str, split: str, *, task: str | None = None) -> Comparison:
        """Test whether the second run beats the first. Returns the difference on rows that neither was fitted on."""
        one = self._scope(None, first, task, split)
        return comparison.compare(one, self._scope(None, second, one.task.name, split), self._progress).result

    def threshold(
        self, run: str, *, name: str, value: float | None = None, label: str | None = None, task: str | None = None
    ) -> ThresholdRun:
        """Keep a copy of a run with its threshold moved. Returns the new run's name and the threshold.

        Args:
            value: Between 0 and 1. By default, the one with the best macro-F1 on dev.
            label: The class that is predicted from that probability up. By default, the last.
        """
        scope = self._scope(None, run, task)
        return thresholds.keep_threshold(scope, name, scope.task.index(label or scope.task.classes[-1]), value)

    def check(
        self,
        run: str,
        suite: str,
        *,
        by: str = "test",
        task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> list[SuiteScore]:
        """Put a run through a functional test suite, such as `hatecheck`. Returns an entry for each test.

        Args:
            by: `"test"`, `"group"` for target groups, or any column of the suite.
            mapping: For each of the run's classes, the suite's class that it means. It is needed where the names do not
                say which class is harmless. The mapping that was used is logged, and is in every entry.
        """
        from hateviz.workspace.diagnostics import suites  # slow to import

        with self._asking():
            checked = suites.check(self._scope(None, run, task), self._scope(suite), mapping, self._progress)
        scores = [checked.score(name, cases) for name, cases in checked.groups(by).items()]
        warn(" ".join([checked.counted_as, *checked.warnings]))
        return scores
