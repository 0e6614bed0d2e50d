"""What several people have said about the same rows."""

from hateviz.analysis import agreement
from hateviz.analysis.votes import Vote, latest_votes
from hateviz.errors import counted
from hateviz.results.labels import Agreement
from hateviz.schema import Task
from hateviz.store import labels
from hateviz.workspace.scope import Scope


def _votes(scope: Scope) -> dict[int, list[Vote]]:
    def read() -> dict[int, list[Vote]]:
        with scope.storage.db.read() as tx:
            return labels.votes_by_row(tx, scope.data)

    return scope.storage.cached("votes", (scope.data.id, scope.data.stamp), read, most=1)


def _answers(votes: list[Vote], task: Task, since_review: bool = False) -> dict[str, int]:
    """By annotator. An answer lapses once its giver has said that the task does not apply."""
    parents = latest_votes(votes, task.parent or "")
    return {
        name: vote.label
        for name, vote in latest_votes(votes, task.name, since_review).items()
        if name not in parents or parents[name].label in task.under[vote.label]
    }


def disputes(scope: Scope) -> dict[int, dict[str, int]]:
    """The rows whose answers differ and have not been reviewed since, with those answers.

    Answers that the parent's label has since ruled out do not count, and nor do excluded rows.
    """
    task, data, disputed = scope.task, scope.data, {}
    for row, votes in sorted(_votes(scope).items()):
        if row >= len(data) or data.excluded[row]:
            continue
        answers = _answers(votes, task, since_review=True)
        if task.parent:
            allowed = task.allowed(int(data.current[task.parent][row]))
            answers = {name: label for name, label in answers.items() if label in allowed}
        if len(set(answers.values())) > 1:
            disputed[row] = answers
    return disputed


def _about_suggestions(scope: Scope) -> list[str]:
    with scope.storage.db.read() as tx:
        accepted = labels.count_accepted(tx, scope.data, scope.task.name)
    swayed = f"{counted(accepted, 'answer')} accepted an LLM's suggestion, which can raise agreement."
    return [f"{swayed} Label blind to measure it fairly."] if accepted else []


def measure_agreement(scope: Scope) -> Agreement:
    """A review is a verdict on the answers, and so is not counted as one."""
    task = scope.task
    rows = [_answers([vote for vote in votes if not vote.is_review], task) for votes in _votes(scope).values()]
    alpha, shared_rows = agreement.alpha(rows, len(task.classes)), sum(len(row) > 1 for row in rows)
    cause = (
        "every answer on the shared rows is the same class, so agreement cannot be told from chance"
        if shared_rows
        else "no row has been answered by two people yet. The imported label does not count as an answer"
    )
    return {
        "task": task.name,
        "alpha": alpha,
        "disputed": len(disputes(scope)),
        "shared_rows": shared_rows,
        "annotators": sorted({name for row in rows for name in row}),
        "pairs": agreement.pairwise(rows, len(task.classes)),
        "warnings": [f"Krippendorff's alpha is undefined: {cause}."] if alpha is None else _about_suggestions(scope),
    }
