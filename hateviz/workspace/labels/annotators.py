"""What several people have said about the same rows."""

from collections.abc import Iterator

import numpy as np

from hateviz.analysis import agreement
from hateviz.errors import counted
from hateviz.formats.datasets.labels import is_harmless
from hateviz.results.labels import Agreement
from hateviz.schema import Floats, Ints, Task
from hateviz.store import labels
from hateviz.votes import SHARE, Votes
from hateviz.workspace.scope import Scope
from hateviz.workspace.votes import TaskVotes, votes_of


def _votes(scope: Scope) -> TaskVotes:
    return votes_of(scope.storage, scope.data, scope.task)


def _whole_votes(scope: Scope) -> tuple[Votes, Floats]:
    """Without the shares, and with each row's counts of them."""
    votes = _votes(scope)
    whole = votes.given.take(votes.given.annotators != SHARE)
    return whole, votes.counts_of(whole)


def disputes(scope: Scope) -> Ints:
    """The rows whose votes differ and have not been reviewed since.

    Votes that the parent's label has since ruled out do not count, and nor do excluded rows.
    """
    return np.flatnonzero(_votes(scope).dissent)


def rows_outvoted(scope: Scope, annotator: str, said: str | None = None, others: str | None = None) -> Ints:
    """The rows behind an annotator's `outvoted`, or behind one of their `departures`."""
    votes, counts = _whole_votes(scope)
    theirs = votes.take(votes.annotators == votes.names.index(annotator))
    instead = agreement.outvoted_by(theirs, counts)
    if said is None or others is None:
        return theirs.rows[instead >= 0]
    return theirs.take((theirs.labels == scope.task.index(said)) & (instead == scope.task.index(others))).rows


def _lenient_class(task: Task, counts: Floats) -> int:
    """On a scale of numbers, 0 can be anything."""
    named = [
        name for name in task.classes if is_harmless(name, task.classes) and (len(task.classes) == 2 or name != "0")
    ]
    return task.index(named[0]) if len(named) == 1 else int(counts.sum(axis=0).argmax())


def _warnings(scope: Scope, result: Agreement) -> Iterator[str]:
    shares = int(_votes(scope).has_shares.sum())
    if shares and not result["shared_rows"]:
        yield "Krippendorff's alpha is undefined: the imported shares do not say how many people voted."
        return
    if result["alpha"] is None:
        yield "Krippendorff's alpha is undefined: " + (
            "every answer on the shared rows is the same class, so agreement cannot be told from chance."
            if result["shared_rows"]
            else "no row has been answered by two people yet. The imported label does not count as an answer."
        )
    if shares:
        yield f"Alpha leaves out the imported shares of {counted(shares, 'row')}: they do not say how many voted."
    if len(result["annotators"]) > agreement.MOST_PAIRED:
        yield f"Only the {agreement.MOST_PAIRED} annotators with the most votes are compared in pairs."
    with scope.storage.db.read() as tx:
        accepted = labels.count_accepted(tx, scope.data, scope.task.name)
    if accepted and result["alpha"] is not None:
        swayed = f"{counted(accepted, 'answer')} accepted an LLM's suggestion, which can raise agreement."
        yield f"{swayed} Label blind to measure it fairly."


def measure_agreement(scope: Scope) -> Agreement:
    task, (votes, counts) = scope.task, _whole_votes(scope)
    lenient = _lenient_class(task, counts) if len(votes) else None
    result: Agreement = {
        "task": task.name,
        "alpha": agreement.alpha(counts),
        "disputed": len(disputes(scope)),
        "shared_rows": int((counts.sum(axis=1) > 1).sum()),
        "lenient_class": None if lenient is None else task.classes[lenient],
        "annotators": [] if lenient is None else agreement.by_annotator(votes, counts, task.classes, lenient),
        "pairs": agreement.pairwise(votes, len(task.classes)),
        "warnings": [],
    }
    result["warnings"] += _warnings(scope, result)
    return result
