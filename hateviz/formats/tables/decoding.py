"""Files as text."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TextIO

import chardet

from hateviz.errors import HatevizError, quoted
from hateviz.formats.files import existing_file
from hateviz.naming import option
from hateviz.progress import SILENT, STRIDE, Progress

READING = "Reading the file"
BLOCK = 1 << 17

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def choose_encoding(path: Path, named: str | None, warnings: list[str]) -> str:
    if named:
        return named
    with existing_file(path).open("rb") as file:  # ASCII is the same in most encodings, so it tells nothing
        sample = next((b for b in iter(partial(file.read, BLOCK), b"") if not b.isascii() or b"\0" in b), b"")
    guess = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding="utf-8")["encoding"] or "utf-8"
    if not guess.lower().startswith("utf"):
        warnings.append(f"{path.name} was read as {guess}. If accents look wrong, give {option('encoding')}.")
    return codecs.lookup(guess).name


@contextmanager
def open_text(path: Path, encoding: str, newline: str | None = None) -> Iterator[TextIO]:
    try:
        file = existing_file(path).open(encoding=encoding, newline=newline)
    except LookupError:
        raise HatevizError(f"There is no encoding {quoted(encoding)}. Try {option('encoding', 'cp1252')}.") from None
    with file:
        try:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
        except UnicodeError as error:
            line = _line_of(error, path, os.lseek(file.fileno(), 0, os.SEEK_CUR))
            raise HatevizError(
                f"{path.name}, line {line:,}: this is not {encoding} text. "
                f"Save it as UTF-8, or give {option('encoding')}."
            ) from error


def _line_of(error: UnicodeError, path: Path, bytes_read: int) -> int:
    offset = bytes_read - len(getattr(error, "object", b"")) + getattr(error, "start", 0)
    with path.open("rb") as file:
        return next((line for line, end in enumerate(accumulate(map(len, file)), 1) if end > offset), 1)


def read_lines(path: Path, encoding: str, progress: Progress = SILENT, blank_end: bool = False) -> Iterator[str]:
    """Split at line feeds alone: tweets hold other characters that Python takes for line ends.

    Blank lines at the end are left out, unless `blank_end` is set.
    """
    with open_text(path, encoding, "") as file:
        start = file.read(BLOCK)
    end = (
        "\r\n"
        if start.count("\r\n") == start.count("\n") > 0
        else "\r"
        if "\r" in start and "\n" not in start
        else "\n"
    )
    with open_text(path, encoding, end[-1]) as file:
        blank = 0  # held back, as those at the end of the file are no rows
        for number, line in enumerate(file, 1):
            if number % STRIDE == 0:
                progress(file.buffer.tell() / path.stat().st_size, READING)
            if text := line.removesuffix(end).removesuffix(end[-1]):
                yield from [""] * blank
                yield text
            blank = 0 if text else blank + 1
        yield from [""] * (blank if blank_end else 0)
