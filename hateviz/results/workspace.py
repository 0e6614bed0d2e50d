"""What the methods for the whole workspace return."""

from typing import Any, TypedDict


class ListedDataset(TypedDict):
    name: str
    splits: dict[str, int]
    tasks: dict[str, list[str]]
    label_version: int


class ListedRun(TypedDict):
    name: str
    dataset: str
    recipe: str
    settings: dict[str, Any]
    seed: int
    label_version: int
    parent: str | None
    adapted_to: str | None
    labels_changed: int | None
    """Training labels that differ today from those that it learned. None unless it was trained here."""


class Contents(TypedDict):
    datasets: list[ListedDataset]
    runs: list[ListedRun]


class Backup(TypedDict):
    path: str


class Restored(TypedDict):
    path: str
    moved_aside: str | None
    """Where the workspace that was replaced now lies."""


class CopiedDatabase(TypedDict):
    datasets: list[str]
