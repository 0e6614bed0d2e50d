"""Scoring runs, alone and against each other."""

from collections.abc import Iterable, Mapping

from hateviz.analysis.operating_points import Figure
from hateviz.api.arguments import Location, checked_limit, several
from hateviz.api.base import WorkspaceBase, warn
from hateviz.api.fairness import chosen_grouping, term_groups
from hateviz.formats import score_tables
from hateviz.results.scores import Comparison, Evaluation, Mistake, SplitEstimate, SuiteScore, TableEntry, ThresholdRun
from hateviz.workspace.fairness import rates
from hateviz.workspace.scores import comparison, estimation, evaluation, tables, thresholds


class ScoreMethods(WorkspaceBase):
    def evaluate(
        self,
        run: str,
        split: str,
        *,
        task: str | None = None,
        labels: str = "current",
        positive: str | None = None,
        prevalence: float | None = None,
    ) -> Evaluation:
        """Score a run on a split. Returns macro-F1 with its interval, the confusion matrix and each class's scores.

        Args:
            labels: `"current"` for today's labels, or `"original"` for the imported ones.
            positive: The class that `roc_auc` and `pr_auc` are of. By default the harmful one of two, or else the mean.
            prevalence: Also say what that class's precision would be if it made up this share of the rows.
        """
        return evaluation.evaluate(self._scope(None, run, task, split), labels, positive, prevalence)

    def estimate(self, run: str, split: str, *, task: str | None = None, against: str | None = None) -> SplitEstimate:
        """Estimate a run's scores on a whole split from the labels given to its `audit` queue, with 95% intervals.

        Any run can be estimated, whichever one the audit was drawn with.

        Args:
            against: Another run. Also estimates how much better `run` is than that one.
        """
        scope = self._scope(None, run, task, split)
        other = None if against is None else self._scope(None, against, scope.task.name, split)
        return estimation.estimate(scope, other)

    def errors(
        self, run: str, split: str, *, task: str | None = None, limit: int | None = None, agreement: float | None = None
    ) -> list[Mistake]:
        """Return the run's mistakes, most confident first.

        Args:
            agreement: Only rows whose label has at least this share of several votes. With 1, everybody agreed.
        """
        scope = self._scope(None, run, task, split)
        warn(scope.caveat)
        return evaluation.mistakes(scope, checked_limit(limit), agreement)

    def compare(
        self,
        first: str,
        second: str,
        split: str,
        *,
        task: str | None = None,
        terms: "Location | Iterable[str] | None" = None,
        group: str | Iterable[str] | None = None,
        positive: str | None = None,
    ) -> Comparison:
        """Test whether the second run beats the first. Returns the difference on rows that neither was fitted on.

        A run that was trained with several `seeds` stands for all of them, and the test allows for their spread.

        Args:
            terms, group, positive: As for `fairness`. They decide the groups of `by_group`.
        """
        one = self._scope(None, first, task, split)
        other, grouping = (
            self._scope(None, second, one.task.name, split),
            chosen_grouping(one, term_groups(terms), group),
        )
        compared = comparison.compare(one, other, self._progress.between(0, 0.7))
        changes = rates.compare(one, other, compared.rows, grouping, positive, self._progress.between(0.7, 1))
        return changes.added_to(compared.result)

    def table(
        self,
        runs: str | Iterable[str],
        split: str | Iterable[str] | None = None,
        *,
        task: str | None = None,
        path: "Location | None" = None,
    ) -> list[TableEntry]:
        """Score runs of any datasets on several splits. Returns an entry for each run and split.

        The seeds of one training count as one run.

        Args:
            split: One or several. By default, every split but train on which a run can be scored.
            path: Also write the table to this `.csv`, `.md` or `.tex` file.
        """
        target = None if path is None else self._storage.output_path(path)
        entries = tables.table(self._storage, several(runs), several(split or ()), task, self._progress)
        if target:
            score_tables.write(target, entries)
        return entries

    def threshold(
        self,
        run: str,
        *,
        name: str,
        value: float | None = None,
        label: str | None = None,
        task: str | None = None,
        precision: float | None = None,
        recall: float | None = None,
        false_alarms: float | None = None,
        split: str | None = None,
        prevalence: float | None = None,
    ) -> ThresholdRun:
        """Keep a copy of a run with its threshold moved. Returns the new run's name and the threshold.

        With a target, it also returns what the threshold gives on `split`, with intervals for new rows.

        Args:
            value: Between 0 and 1. With neither this nor a target, the one with the best macro-F1.
            label: The class that is predicted from that probability up. By default the last, or for a target the
                harmful one.
            precision: A target: catch as much as is possible with at least this precision.
            recall: A target: flag as little as is possible with at least this recall.
            false_alarms: A target: catch as much as is possible with at most this share of the other rows flagged.
            split: Where to choose, if not on dev. It then counts as tuned on.
            prevalence: The class's share of the texts in use. A `precision` is then the one at that share.
        """
        scope = self._scope(None, run, task, split)
        targets: dict[Figure, float | None] = {"precision": precision, "recall": recall, "false_alarms": false_alarms}
        return thresholds.choose_and_keep(scope, name, label, value, targets, split and scope.split, prevalence)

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
