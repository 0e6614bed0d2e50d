"""Word vector files: fastText, GloVe, and word2vec as text or binary. All are streamed."""

import codecs
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hateviz.errors import HatevizError
from hateviz.formats.files import existing_file
from hateviz.progress import SILENT, Progress
from hateviz.schema import Floats

_LONGEST_LINE = 1 << 20
_LONGEST_WORD = 2000


@dataclass(frozen=True)
class _Header:
    count: int | None
    size: int
    binary: bool


def read_vectors(path: Path, keep: Callable[[int, str], bool], progress: Progress = SILENT) -> tuple[list[str], Floats]:
    """The entries for which `keep(position, word)` holds. Only those are parsed or held in memory."""
    vectors: dict[str, Floats] = {}
    total = existing_file(path).stat().st_size
    with path.open("rb") as file:
        header = _read_header(path, file)
        entries = _binary_entries(file, header) if header.binary else _text_entries(path, file, header)
        seen = 0
        for seen, (word, numbers) in enumerate(entries, 1):
            if word not in vectors and keep(seen - 1, word):
                vectors[word] = _parse(path, seen, numbers, header)
            if seen % 20_000 == 0:
                progress(file.tell() / total, f"Reading {path.name}")
    if header.count is not None and seen < header.count:
        raise _cut_short(path, f"it announces {header.count:,} vectors and holds {seen:,}")
    return list(vectors), np.array(list(vectors.values()), dtype=np.float32).reshape(len(vectors), header.size)


def check_vectors(path: Path) -> None:
    """Refuse at once what the head and the tail of a file give away, without reading all of it."""
    total = existing_file(path).stat().st_size
    with path.open("rb") as file:
        header = _read_header(path, file)
        smallest_entry = 4 * header.size + 2 if header.binary else 2 * header.size + 1
        if total < (header.count or 1) * smallest_entry:
            raise _cut_short(path, f"it is too small for the {header.count or 1:,} vectors it announces")
        if not header.binary:
            file.seek(max(0, total - _LONGEST_LINE))
            if len(file.read().rstrip().rsplit(b"\n", 1)[-1].split()) <= header.size:
                raise _cut_short(path, f"its last line has fewer than {header.size} numbers")


def _cut_short(path: Path, sign: str) -> HatevizError:
    return HatevizError(f"{path.name} is cut short: {sign}. Download or copy it again.")


def _are_numbers(fields: list[bytes]) -> bool:
    try:
        return bool(fields) and all(math.isfinite(float(field)) for field in fields)
    except ValueError:
        return False


def _read_header(path: Path, file: BinaryIO) -> _Header:
    start = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
    file.seek(start)
    fields = file.readline(_LONGEST_LINE).split()
    if len(fields) == 2 and all(field.isdigit() and int(field) for field in fields):
        start = file.tell()
        numbers = file.readline(_LONGEST_LINE).split()[1:]
        is_text = len(numbers) >= min(2, int(fields[1])) and _are_numbers(numbers[-2:])
        header = _Header(int(fields[0]), int(fields[1]), binary=not is_text)
    elif len(fields) > 2 and _are_numbers(fields[1:]):
        header = _Header(None, len(fields) - 1, binary=False)
    else:
        raise HatevizError(
            f"{path.name} is not a word vector file. Use an unpacked fastText .vec, GloVe .txt or word2vec file."
        )
    file.seek(start)
    return header


def _text_entries(path: Path, file: BinaryIO, header: _Header) -> Iterator[tuple[str, bytes]]:
    for number, raw in enumerate(file, 1 if header.count is None else 2):
        line = raw.rstrip().replace(b"\t", b" ")
        if not line:
            continue
        spaces_in_word = line.count(b" ") - header.size  # GloVe has entries such as ". . ."
        if spaces_in_word < 0:
            raise _cut_short(path, f"line {number:,} has fewer than {header.size} numbers")
        *word, numbers = line.split(b" ", spaces_in_word + 1)
        yield b" ".join(word).decode(errors="replace"), numbers


def _binary_entries(file: BinaryIO, header: _Header) -> Iterator[tuple[str, bytes]]:
    width = 4 * header.size
    buffer, at = b"", 0
    for _ in range(header.count or 0):
        if len(buffer) - at < width + _LONGEST_WORD:
            buffer, at = buffer[at:] + file.read(_LONGEST_LINE + width), 0
        space = buffer.find(b" ", at)
        if space < 0 or len(buffer) < space + 1 + width:
            return
        word, at = buffer[at:space].lstrip(b"\n"), space + 1 + width
        yield word.decode(errors="replace"), buffer[space + 1 : at]


def _parse(path: Path, entry: int, numbers: bytes, header: _Header) -> Floats:
    try:
        vector = np.frombuffer(numbers, "<f4") if header.binary else np.array(numbers.split(), dtype=np.float32)
        if len(vector) == header.size and np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    raise HatevizError(f"{path.name} is damaged: entry {entry:,} is not {header.size} numbers. Download it again.")
