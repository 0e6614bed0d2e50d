"""Input past these is refused. `docs/data.md` lists them for users."""

from hateviz.errors import HatevizError

FILE_BYTES = 2 * 1024**3
"""For a workbook or a Parquet file, once unpacked."""
ROWS = 5_000_000
TEXT_CHARACTERS = 100_000
CLASSES = 200
JSON_NESTING = 50
SPLITS = 50


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise HatevizError(f"{name} holds more than the limit of {FILE_BYTES // 1024**3} GB. Import it in parts.")
