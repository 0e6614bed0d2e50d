"""From people's answers to a row's current label.

Each person's latest answer is one vote, and the most votes win. A review sets aside every answer
before it. Equal votes decide nothing: the review's label stands, or else the imported one. A child
counts only the votes that its parent's current label allows.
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
    breaks_ties: bool = False
    """Release 0.1 gave a tie to the latest vote. The labels that it stored so must not change by themselves."""
    version: int = 0


def latest_votes(votes: Sequence[Vote], task: str, since_review: bool = False) -> dict[str, Vote]:
    """By annotator, oldest first."""
    latest: dict[str, Vote] = {}
    for vote in votes:
        if vote.task == task:
            if vote.is_review and since_review:
                latest.clear()
            latest.pop(vote.annotator, None)
            latest[vote.annotator] = vote
    return latest


def _winner(votes: Sequence[Vote]) -> int | None:
    leaders = Counter(vote.label for vote in reversed(votes)).most_common(2)
    if len(leaders) == 2 and leaders[0][1] == leaders[1][1] and not votes[-1].breaks_ties:
        return None
    return leaders[0][0] if leaders else None


def current_labels(tasks: Tasks, imported: Mapping[str, int], votes: Sequence[Vote]) -> dict[str, int]:
    labels = dict(imported)
    for task in tasks:
        counted = list(latest_votes(votes, task.name, since_review=True).values())
        review = [vote for vote in votes if vote.is_review and vote.task == task.name][-1:]
        if task.parent:
            allowed = task.allowed(settle(tasks, labels)[task.parent])
            counted, review = ([vote for vote in some if vote.label in allowed] for some in (counted, review))
        if (winner := _winner(counted)) is not None:
            labels[task.name] = winner
        elif review:
            labels[task.name] = review[0].label
    return settle(tasks, labels)
