"""Input past these is refused. `docs/data.md` lists them for users."""

FILE_BYTES = 2 * 1024**3
"""For a workbook or a Parquet file, once unpacked."""
ROWS = 5_000_000
TEXT_CHARACTERS = 100_000
CLASSES = 200
JSON_NESTING = 50
SPLITS = 50
