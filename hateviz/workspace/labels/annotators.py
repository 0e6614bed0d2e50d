"""What several people have said about the same rows."""

from hateviz.analysis import agreement
from hateviz.analysis.votes import Vote, latest_answers
from hateviz.results.labels import Agreement
from hateviz.schema import Task
from hateviz.store import labels
from hateviz.workspace.scope import Scope


def _votes(scope: Scope) -> dict[int, list[Vote]]:
    def read() -> dict[int, list[Vote]]:
        with scope.storage.db.read() as tx:
            return labels.votes_by_row(labels.events(tx, scope.data))

    return scope.storage.cached("votes", (scope.data.id, scope.data.stamp), read, most=1)


def _standing(votes: list[Vote], task: Task, since_review: bool = False) -> dict[str, int]:
    """An answer lapses once its giver has said that the task does not apply."""
    parents = latest_answers(votes, task.parent or "")
    answers = latest_answers(votes, task.name, since_review).items()
    return {name: label for name, label in answers if name not in parents or parents[name] in task.under[label]}


def disputes(scope: Scope) -> dict[int, dict[str, int]]:
    """The rows whose answers differ and have not been reviewed since, with those answers."""
    rows = ((row, _standing(votes, scope.task, since_review=True)) for row, votes in sorted(_votes(scope).items()))
    return {row: answers for row, answers in rows if len(set(answers.values())) > 1}


def measure_agreement(scope: Scope) -> Agreement:
    """A review is a verdict on the answers, and so is not counted as one."""
    task = scope.task
    rows = [_standing([vote for vote in votes if not vote.is_review], task) for votes in _votes(scope).values()]
    return {
        "task": task.name,
        "alpha": agreement.alpha(rows, len(task.classes)),
        "disputed": len(disputes(scope)),
        "shared_rows": sum(len(row) > 1 for row in rows),
        "annotators": sorted({name for row in rows for name in row}),
        "pairs": agreement.pairwise(rows, len(task.classes)),
    }
