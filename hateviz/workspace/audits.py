"""A split's audit: drawn once with some run's scores, kept with the dataset, and good for any run after that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter

from hateviz.analysis.audit.design import CERTAIN, UNDRAWN, Design, Sample
from hateviz.schema import NOT_APPLICABLE, TRAIN, UNLABELLED, Bools, Floats, Ints, Task, Tasks, find_task
from hateviz.store import datasets, documents, labels
from hateviz.store.database import Transaction
from hateviz.workspace.scope import Scope

_KIND = "audit"


@dataclass(frozen=True)
class Origin:
    runs: list[str]
    """The run of each draw."""
    is_recheck: bool
    """Whether every row had a label at the first draw. The audit then doubts those, and counts only answers."""


_JSON = TypeAdapter(Origin)


@dataclass(frozen=True, eq=False)
class Audit:
    scope: Scope
    design: Design
    origin: Origin

    @cached_property
    def known(self) -> Bools:
        """The rows that have an answer to the task in view, be it that the task does not apply."""
        return _known(self.scope, self.scope.task, self.origin.is_recheck)

    @cached_property
    def passed_over(self) -> Bools:
        """The rows that somebody has seen, which may have left them without a label."""
        scope = self.scope
        seen = np.logical_or.reduce([scope.data.answered[task.name] for task in _family(scope)])
        with scope.storage.db.read() as tx:
            seen[labels.rows_marked(tx, scope.data, [labels.SKIP, labels.UNSURE])] = True
        flags: Bools = seen
        return flags

    def sample(self, rows: Bools | None = None) -> Sample:
        """Of the split, or of these rows of it."""
        design = self.design.within(self.scope.included if rows is None else rows)
        return design.sample(self.known, self.passed_over)


def _root(tasks: Tasks, task: Task) -> Task:
    return _root(tasks, find_task(tasks, task.parent)) if task.parent else task


def _family(scope: Scope) -> Tasks:
    """The tasks that are labelled together, and so share an audit: a label set, or a task with those nested in it."""
    tasks = scope.data.tasks
    return scope.label_set or tuple(task for task in tasks if _root(tasks, task) == _root(tasks, scope.task))


def _known(scope: Scope, task: Task, answers_only: bool) -> Bools:
    current = scope.data.current[task.name]
    known: Bools = current != UNLABELLED
    if not answers_only:
        return known
    above = _known(scope, find_task(scope.data.tasks, task.parent), True) if task.parent else False
    known &= scope.data.answered[task.name] | ((current == NOT_APPLICABLE) & above)
    return known


def _name(scope: Scope) -> str:
    return f"audit.{scope.data.stored(_family(scope)[0].name).id}.{scope.split}"


def _read(tx: Transaction, scope: Scope) -> Audit | None:
    data, name = scope.data, _name(scope)
    if (content := documents.get(tx, data.id, _KIND, name)) is None:
        return None

    def design() -> Design:
        blank, stored = Design.blank(len(data)), datasets.get_array(tx, data.id, name)
        if stored is not None:
            for column, values in zip((blank.strata, blank.turns, blank.waves), stored[: len(data)].T, strict=True):
                column[: len(values)] = values
        return blank.within(data.in_split(scope.split))

    drawn = scope.storage.cached("audit", (data.id, data.revision, name, content), design, most=4)
    return Audit(scope, drawn, _JSON.validate_json(content)) if drawn.waves.any() else None


def audit_of(scope: Scope) -> Audit | None:
    with scope.storage.db.read() as tx:
        return _read(tx, scope)


def sample_of(scope: Scope) -> Sample | None:
    """None unless the split has an audit with a label."""
    sample = (audit := audit_of(scope)) and audit.sample()
    return sample if sample and sample.labelled.any() else None


def _deciding(scope: Scope) -> Scope:
    """Scores for a nested task say nothing of whether it applies, so until that is known the outermost task's serve."""
    root = replace(scope, task=_root(scope.data.tasks, scope.task))
    return root if root.has_predictions and (root.labels[root.rows] == UNLABELLED).any() else scope


def _usual_class(scope: Scope) -> int | None:
    """Under a shift the run's own answers are a poor guide to it. Its training labels are a better one."""
    taught = scope.labels[scope.data.rows(TRAIN)] if TRAIN in scope.data.splits else np.arange(0)
    return int(np.bincount(taught[taught >= 0]).argmax()) if (taught >= 0).any() else None


def draw(scope: Scope, seed: int = 0) -> Audit:
    """The split's audit, once it covers every row that the run has scored."""
    scope.require_predictions()
    deciding = _deciding(scope)

    def undrawn(audit: Audit | None) -> Bools:
        scored = scope.included & (deciding.predictions.predicted >= 0)
        return scored & (audit.design.strata == UNDRAWN) if audit else scored

    def labelled(answers_only: bool) -> Bools:
        flags: Bools = np.logical_and.reduce([_known(scope, task, answers_only) for task in _family(scope)])
        return flags

    if (audit := audit_of(scope)) and not undrawn(audit).any():
        return audit
    with scope.storage.editing(scope.data) as (tx, now):
        audit = _read(tx, replace(scope, data=now))  # somebody else may have drawn it meanwhile
        before = audit.design if audit else Design.blank(len(now))
        origin = audit.origin if audit else Origin([], bool(labelled(False)[scope.rows].all()))
        rows = np.flatnonzero(undrawn(None) & (before.strata[: len(scope.data)] == UNDRAWN))
        if len(rows):
            known, probabilities = labelled(origin.is_recheck)[rows], deciding.predictions.probabilities[rows]
            design = before.extended(rows, probabilities, known, seed, _usual_class(deciding))
            origin = replace(origin, runs=[*origin.runs, scope.require_run().name])
            stored = np.c_[design.strata, design.turns, design.waves].astype(np.float32)
            datasets.put_array(tx, now.id, _name(scope), stored)
            documents.put(tx, now.id, _KIND, _name(scope), _JSON.dump_json(origin))
        drawn = _read(tx, scope)
    assert drawn is not None
    return drawn


def next_rows(scope: Scope, candidates: Bools, seed: int = 0) -> Ints:
    """The candidates that the audit asks about, in its order. Their labels count whichever queue shows them."""
    order = draw(scope, seed).design.order
    return order[candidates[order]]


def chances(audit: Audit, rows: Ints, limit: int | None) -> Floats:
    """For each of these rows, the share of its stratum that is in the sample once the first `limit` have labels."""
    strata = np.maximum(audit.design.within(audit.scope.included).strata, CERTAIN)
    taken = audit.sample().labelled.copy()
    taken[rows[:limit]] = True
    shares: Floats = np.bincount(strata, taken) / np.maximum(np.bincount(strata), 1)
    return shares[strata[rows]]
