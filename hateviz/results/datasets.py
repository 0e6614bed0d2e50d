"""Rows in and out."""

from typing import Required, TypedDict


class ImportResult(TypedDict):
    dataset: str
    splits: dict[str, int]
    """The number of rows in each."""
    tasks: dict[str, list[str]]
    """The classes of each."""
    warnings: list[str]


class AppendResult(ImportResult):
    appended: int
    """The number of new rows."""


class UndoneAppend(TypedDict):
    removed: int
    excluded: int
    """The rows that could not be deleted. `warnings` says why."""
    splits: dict[str, int]
    warnings: list[str]


class FetchResult(TypedDict, total=False):
    """A dataset has the keys of an import, and `runs`. A resource, such as a lexicon, has `name` and `path`."""

    dataset: str
    splits: dict[str, int]
    tasks: dict[str, list[str]]
    runs: list[str]
    name: str
    path: str
    warnings: Required[list[str]]


class ExportResult(TypedDict):
    rows: int
    warnings: list[str]
