"""Classes and tasks."""

from typing import TypedDict


class TaskList(TypedDict):
    splits: dict[str, int]
    tasks: dict[str, list[str]]
    """Each task's classes."""


class MergedTasks(TaskList):
    differed: int
