"""What several people have said about the same rows."""

from dataclasses import asdict
from typing import Any

from hateviz.analysis import agreement
from hateviz.analysis.votes import Vote, latest_answers
from hateviz.schema import Task
from hateviz.store import labels
from hateviz.store.datasets import Dataset
from hateviz.workspace.storage import Storage


def _votes(storage: Storage, data: Dataset) -> dict[int, list[Vote]]:
    def read() -> dict[int, list[Vote]]:
        with storage.db.read() as tx:
            return labels.votes_by_row(labels.events(tx, data))

    return storage.cached("votes", (data.id, data.stamp), read, most=1)


def _standing(votes: list[Vote], task: Task, since_review: bool = False) -> dict[str, int]:
    """An answer lapses once its giver has said that the task does not apply."""
    parents = latest_answers(votes, task.parent or "")
    answers = latest_answers(votes, task.name, since_review).items()
    return {name: label for name, label in answers if name not in parents or parents[name] in task.under[label]}


def disputes(storage: Storage, data: Dataset, task: Task) -> dict[int, dict[str, int]]:
    """The rows whose answers differ and have not been reviewed since, with those answers."""
    answers = {
        position: _standing(votes, task, since_review=True) for position, votes in sorted(_votes(storage, data).items())
    }
    return {position: given for position, given in answers.items() if len(set(given.values())) > 1}


def measure_agreement(storage: Storage, data: Dataset, task: Task) -> dict[str, Any]:
    """A review is a verdict on the answers, and so is not counted as one."""
    rows = [_standing([vote for vote in votes if not vote.is_review], task) for votes in _votes(storage, data).values()]
    return {
        "task": task.name,
        "alpha": agreement.alpha(rows, len(task.classes)),
        "disputed": len(disputes(storage, data, task)),
        "shared_rows": sum(len(row) > 1 for row in rows),
        "annotators": sorted({name for row in rows for name in row}),
        "pairs": [asdict(pair) for pair in agreement.pairwise(rows, len(task.classes))],
    }
