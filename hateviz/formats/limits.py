"""Input past these is refused. `docs/data.md` lists them for users."""

from pathlib import Path

from hateviz.errors import HatevizError

FILE_BYTES = 2 * 1024**3
"""For a workbook or a Parquet file, once unpacked."""
ROWS = 5_000_000
TEXT_CHARACTERS = 100_000
ID_CHARACTERS = 500
"""PostgreSQL indexes at most 2,704 bytes."""
CLASSES = 200
VOTES = 10_000
"""What a count of votes may be out of."""
JSON_NESTING = 50
SPLITS = 50
EXPANSION, FREE_BYTES = 1000, 100 * 1024**2
"""A packed file may unpack to that many times its size, or to that many bytes if this is more."""
SPARSENESS, FREE_CELLS = 50, 1_000_000
"""A table may have that many cells for each that its file holds, or that many cells if this is more."""


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise HatevizError(f"{name} holds more than the limit of {FILE_BYTES // 1024**3} GB. Import it in parts.")


def check_rows(name: str, rows: int) -> None:
    if rows > ROWS:
        raise HatevizError(f"{name} has more than the limit of {ROWS:,} rows. Import a part of it.")


def check_expansion(path: Path, unpacked: int) -> None:
    if unpacked > FREE_BYTES and unpacked > EXPANSION * path.stat().st_size:
        raise HatevizError(
            f"{path.name} unpacks to more than the limit of {EXPANSION:,} times its size. "
            "If it is sound, save it as CSV."
        )


def check_unpacked(path: Path, unpacked: int, whole: bool = True) -> None:
    """A file that is not held `whole` in memory may be of any length."""
    check_expansion(path, unpacked)
    if whole:
        check_size(path.name, unpacked)


def check_sparseness(name: str, cells: int, filled: int, fix: str) -> None:
    if cells > max(FREE_CELLS, SPARSENESS * filled):
        raise HatevizError(
            f"{name} would make a table of {cells:,} cells from {filled:,}, past the limit of {SPARSENESS} for each. "
            + fix
        )
