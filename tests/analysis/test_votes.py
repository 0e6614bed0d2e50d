"""The rule for a row's current label."""

import pytest

from hateviz.analysis.votes import Vote, current_labels
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Task


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ("", 0),
        ("a1", 1),
        ("a1 a2", 2),
        ("a1 b2", 0),
        ("b2 a1", 0),
        ("a1 b1 c2", 1),
        ("a1 a1 b2", 0),
        ("a1 b1 R2", 2),
        ("a1 b1 R2 c1", 2),
        ("R2 c1 d1", 1),
    ],
)
def test_the_most_votes_win_and_a_tie_leaves_the_review_or_the_import(votes, expected):
    cast = [Vote(vote[0], "t", int(vote[1]), vote[0] == "R") for vote in votes.split()]
    assert current_labels((Task("t", ("x", "y", "z")),), {"t": 0}, cast) == {"t": expected}


def test_a_child_counts_only_the_votes_that_its_parent_allows():
    tasks = Task("p", ("no", "a", "b")), Task("c", ("a1", "b1", "b2"), "p", ((1,), (2,), (2,)))
    imported = {"p": 2, "c": UNLABELLED}
    votes = [Vote("ana", "c", 0), Vote("ben", "c", 0), Vote("cy", "c", 2)]
    assert current_labels(tasks, imported, votes) == {"p": 2, "c": 2}
    assert current_labels(tasks, imported, [*votes, Vote("cy", "p", 0)]) == {"p": 0, "c": NOT_APPLICABLE}
