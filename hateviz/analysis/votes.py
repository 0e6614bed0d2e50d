"""From people's answers to a row's current label.

Each person's latest answer is one vote. The most votes win, and among equals the latest. A review
sets aside every answer before it. With no votes, the imported label stands. A child counts only
the votes that its parent's current label allows.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hateviz.schema import Tasks, settle


class Vote(NamedTuple):
    annotator: str
    task: str
    label: int
    is_review: bool = False


def latest_answers(votes: Sequence[Vote], task: str, since_review: bool = False) -> dict[str, int]:
    """By annotator, oldest first."""
    latest: dict[str, int] = {}
    for vote in votes:
        if vote.task == task:
            if vote.is_review and since_review:
                latest.clear()
            latest.pop(vote.annotator, None)
            latest[vote.annotator] = vote.label
    return latest


def current_labels(tasks: Tasks, imported: Mapping[str, int], votes: Sequence[Vote]) -> dict[str, int]:
    labels = dict(imported)
    for task in tasks:
        answers = list(latest_answers(votes, task.name, since_review=True).values())
        if task.parent:
            allowed = task.allowed(settle(tasks, labels)[task.parent])
            answers = [label for label in answers if label in allowed]
        if answers:
            labels[task.name] = Counter(reversed(answers)).most_common(1)[0][0]
    return settle(tasks, labels)
