"""Results and progress, for a person at a terminal."""

import io
import json
import logging
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_ROWS_SHOWN = 40
_QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 1.0, 5.0

Report = Callable[[float, str], None]


def escaped(text: str) -> str:
    """A text cannot move the cursor or recolour the terminal."""
    return _CONTROL.sub(" ", text)


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Note: {escaped(record.getMessage())}", file=sys.stderr)
        if record.exc_info:
            traceback.print_exception(record.exc_info[1])


def progress_bar() -> AbstractContextManager[Report]:
    return _bar() if sys.stderr.isatty() else nullcontext(_occasional_lines())


@contextmanager
def _bar() -> Iterator[Report]:
    """It pulses until the work first says how far it is."""
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Working", total=None)
        yield lambda fraction, message: bar.update(task, total=1, completed=fraction, description=escaped(message))


def _occasional_lines() -> Report:
    due = time.monotonic() + _QUIET_SECONDS

    def report(fraction: float, message: str) -> None:
        nonlocal due
        if time.monotonic() > due:
            print(f"{fraction:4.0%} {escaped(message)}", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    return report


def finish(result: Any, as_json: bool, for_people: Callable[[Any], None]) -> None:
    for warning in result.get("warnings", ()) if isinstance(result, dict) else ():
        print(f"Warning: {escaped(warning)}", file=sys.stderr)
    if as_json:
        print(json.dumps(result, allow_nan=False))
    else:
        for_people(result)


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{escaped(str(key))}: {_cell(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.0005 or not value else f"{value:.0e}"
    return "-" if value is None else escaped(str(value))


def table(records: Sequence[Mapping[str, Any]], columns: Sequence[str] | None = None) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not records:
        print("None.")
        return
    names = columns or list(records[0])
    grid = Table(box=None, pad_edge=False)
    for name in names:
        grid.add_column(Text(escaped(name)), overflow="fold")
    for record in records[:_ROWS_SHOWN]:
        grid.add_row(*(Text(_cell(record[name])) for name in names))
    Console(width=None if sys.stdout.isatty() else 160).print(grid)
    if len(records) > _ROWS_SHOWN:
        print(f"... and {len(records) - _ROWS_SHOWN:,} more. --json prints them all.")


def show(result: Any, only: Sequence[str] | None = None) -> None:
    if isinstance(result, list):
        table(result)
        return
    for key, value in result.items():
        if key == "warnings" or value in (None, []) or (only and key not in only):
            continue
        if isinstance(value, list) and isinstance(value[0], dict):
            print(f"\n{key}:")
            table(value)
        else:
            print(f"{key}: {_cell(value)}")
