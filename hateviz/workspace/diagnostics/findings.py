"""Advice that takes too long for a first paint. Overview looks for it once the rest is drawn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hateviz.errors import counted, quoted
from hateviz.progress import SILENT, Progress
from hateviz.workspace import identity_terms, term_marks
from hateviz.workspace.diagnostics.advice import Advice
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import curves
from hateviz.workspace.scores.evaluation import score

_SERIOUS = 0.1
_MOST_ROWS = 200_000
"""Reading more would hold the page up. The Errors page reads them all."""


class Finding(NamedTuple):
    advice: Advice
    weight: float
    """The share of the rows concerned that surely go wrong because of it."""


def _unfair_groups(scope: Scope, progress: Progress) -> list[Finding]:
    """For each kind of error, the group with the surest gap."""
    scored, task = score(scope), scope.task
    is_named = curves.harmless_class(task) is not None
    if not scored or scored.current.n > _MOST_ROWS or task.parent or (len(task.classes) > 2 and not is_named):
        return []

    def find() -> list[Finding]:
        from hateviz.analysis.fairness.rates import KINDS, surest_gap  # slow to import, like the next two
        from hateviz.analysis.fairness.summary import finding
        from hateviz.workspace.fairness import grouping, rates

        groups, findings = rates.measure(scope, grouping.usual(scope), progress=progress).groups, []
        for kind in KINDS:
            if worse := [group for group in groups if kind in (group["worse_on"] or ())]:
                worst = max(worse, key=lambda group: surest_gap(group, kind))
                more = f" There is such a gap for {counted(len(worse) - 1, 'more group')}." * (len(worse) > 1)
                if task.label_set or not is_named:
                    more += f" Here 'harmful' means {quoted(task.title(curves.harmful_class(scope)))}."
                address = {"tab": "fairness", "group": worst["group"], "kind": kind}
                advice = Advice(finding(worst, kind, by_mention=True) + more, "See the groups", "errors", address)
                findings.append(Finding(advice, surest_gap(worst, kind)))
        return findings

    run, terms = scope.require_run(), identity_terms.kept_text(scope.storage, scope.data)
    key = scope.data.id, scope.data.stamp, run.id, run.revision, task.name, scope.split, terms
    return scope.storage.cached("unfair groups", key, find, most=32)


def _shortcuts(scope: Scope, progress: Progress) -> list[Finding]:
    storage, data, run = scope.storage, scope.data, scope.run

    def find() -> list[Finding]:
        from hateviz.workspace.diagnostics import shortcuts  # slow to import

        if shortcuts.missing_labels(shortcuts.training_scope(scope)):
            return []
        if (costliest := shortcuts.costliest(scope, progress)) is None:
            return []
        shortcut, sentence, weight = costliest
        address = {"view": "shortcuts", "term": shortcut.term}
        return [Finding(Advice(f"A possible shortcut. {sentence}", "See the shortcuts", "shift", address), weight)]

    users_own = identity_terms.kept_text(storage, data), *term_marks.marked(storage, data, term_marks.FAIR)
    key = data.id, data.stamp, run and (run.id, run.revision), scope.task.name, scope.split, users_own
    return storage.cached("shortcut finding", key, find, most=32) if len(data) <= _MOST_ROWS else []


_FINDERS: tuple[Callable[[Scope, Progress], list[Finding]], ...] = (_unfair_groups, _shortcuts)


def find(scope: Scope, progress: Progress = SILENT) -> list[Finding]:
    return [each for at, finder in enumerate(_FINDERS) for each in finder(scope, progress.step(at, len(_FINDERS)))]


def ranked(advice: Sequence[Advice], findings: Sequence[Finding]) -> list[Advice]:
    """Serious findings come before the run's commonest mistake, and the others after it."""
    heaviest = sorted(findings, key=lambda finding: -finding.weight)
    serious = sum(finding.weight >= _SERIOUS for finding in heaviest)
    steps = [finding.advice for finding in heaviest]
    routine = (at for at, step in enumerate(advice) if step.page == "errors" or step.address.get("queue") == "suspect")
    at = next(routine, len(advice))
    after = at + (at < len(advice) and advice[at].page == "errors")
    return [*advice[:at], *steps[:serious], *advice[at:after], *steps[serious:], *advice[after:]]
