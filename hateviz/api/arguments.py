"""What the methods accept."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hateviz.errors import HatevizError
from hateviz.formats.tables.read import table_of_frame, table_of_records
from hateviz.formats.tables.table import Table
from hateviz.naming import option
from hateviz.places import given_path
from hateviz.progress import Progress

if TYPE_CHECKING:
    import pandas as pd


Location: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Sequence[Mapping[str, Any]]"
Report: TypeAlias = Callable[[float, str], None]


def path_or_table(source: Source, argument: str = "source") -> Path | Table:
    if isinstance(source, str | os.PathLike):
        return given_path(source)
    if isinstance(source, list | tuple):
        return table_of_records(source)
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return table_of_frame(source)
    raise HatevizError(
        f"{option(argument)} cannot be of type {type(source).__name__}. Give a path, a data frame or a list of dicts."
    )


def several(values: str | Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def told_to(report: Report | None) -> Progress:
    return Progress(report and (lambda update: report(update.fraction, update.message)))


def checked_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 1:
        raise HatevizError(f"{option('limit')} cannot be {limit}. Give 1 or more, or leave it out.")
    return limit
