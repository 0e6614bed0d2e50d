"""What splitting, excluding, purging and deleting return."""

from typing import TypedDict


class Splits(TypedDict):
    splits: dict[str, int]
    """The number of rows in each split of the dataset."""


class Excluded(TypedDict):
    changed: int


class Purged(TypedDict):
    purged: int


class DeletedDataset(TypedDict):
    deleted: str
