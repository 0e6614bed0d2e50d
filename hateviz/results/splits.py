"""What splitting, excluding, purging and deleting return."""

from typing import NotRequired, TypedDict


class Splits(TypedDict):
    splits: dict[str, int]
    """The number of rows in each split of the dataset."""


class Excluded(TypedDict):
    changed: int


class Purged(TypedDict):
    purged: int
    warnings: NotRequired[list[str]]
    """Where a text still stands, if anywhere: in other rows, or in backups inside the workspace."""


class RemovedSplit(Splits):
    removed: int
    """The number of rows that were deleted."""


class DeletedDataset(TypedDict):
    deleted: str
