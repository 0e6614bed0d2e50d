"""A cell is stored as a JSON value. Dates, decimals and bytes are stored as text, and an export types them again."""

import base64
import json
import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from hateviz.formats import limits

Cell = Any
"""Text from a delimited file; any JSON value from a typed one."""

BINARY = "base64:"
"""Starts the text of bytes that are not UTF-8."""

_HALF_AN_EMOJI = re.compile("[\ud800-\udfff]")
_TEMPORAL = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)?(?:(?(day) )(?P<time>\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(?:[+-][\d:]+)?))?"
    r"|(?P<duration>-?\d+ days \+?[\d:.]+)"
)


class DateText(str):
    """The text of what was a date, a time or a duration."""


def plain_cell(value: Any, keep_nan: bool = False, depth: int = 0) -> Cell:
    if isinstance(value, str):
        return value if value.isascii() else _HALF_AN_EMOJI.sub("\ufffd", value)
    if depth > limits.JSON_NESTING:
        raise RecursionError
    if hasattr(value, "tolist"):  # from numpy
        value = value.tolist()
    if value is None or isinstance(value, int | float):
        return None if isinstance(value, float) and not (keep_nan or math.isfinite(value)) else value
    if isinstance(value, dict):
        return {plain_cell(str(key)): plain_cell(item, keep_nan, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_cell(item, keep_nan, depth + 1) for item in value]
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            if not value.startswith(BINARY.encode()):
                return value.decode()
        return BINARY + base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        import pandas as pd

        return DateText(pd.Timedelta(value))
    if (text := str(value)) in ("NaT", "<NA>"):  # pandas' missing values
        return None
    return DateText(text) if isinstance(value, date | time) else text


def as_bytes(text: str) -> bytes:
    return base64.b64decode(text.removeprefix(BINARY)) if text.startswith(BINARY) else text.encode()


def as_date(cell: Cell) -> Any:
    """The date, time or duration of which this is the text. Any other cell stays as it is."""
    parts = _TEMPORAL.fullmatch(cell) if isinstance(cell, str) and cell else None
    if not parts:
        return cell
    with suppress(ValueError):
        if parts["duration"] or (parts["day"] and len(parts["fraction"] or "") > len(".000000")):
            import pandas as pd

            return pd.Timedelta(cell) if parts["duration"] else pd.Timestamp(cell)
        return (time if not parts["day"] else datetime if parts["time"] else date).fromisoformat(cell)
    return cell


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return ""
    if isinstance(cell, int | float | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=plain_cell)
    return cell_text(plain_cell(cell))


def is_blank(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
