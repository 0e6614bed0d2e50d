"""Parquet, in and out. Each column's type is kept, and is written again."""

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
from pyarrow import parquet, types

from hateviz.errors import HatevizError, first_line, quoted
from hateviz.formats import limits
from hateviz.formats.tables.cells import BINARY, Cell, as_bytes, as_date, cell_text, plain_cell
from hateviz.formats.tables.decoding import READING
from hateviz.formats.tables.layout import Layout
from hateviz.formats.tables.table import Dialect, NumberedRows, Table
from hateviz.progress import Progress

_BATCH = 256
_BATCH_BYTES = 1 << 25
_CELL_BYTES = 64
"""About what the smallest cell takes in memory."""
_MOST_FIELDS = 500


def _packed(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


def _unpacked(schema: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema)))


def read_parquet(table: Table, path: Path, progress: Progress, whole: bool) -> NumberedRows:
    try:
        with parquet.ParquetFile(path) as file:
            schema = file.schema_arrow
            table.columns, table.dialect = schema.names, Dialect("parquet")
            table.layout.arrow_metadata = _packed(pa.schema([], schema.metadata)) if schema.metadata else ""
            for index, field in enumerate(schema):
                table.layout.column(index).arrow_field = _packed(pa.schema([field]))
            table.hints.classes = _class_names(schema)
            rows = (row for batch in _batches(file, path, whole) for row in _rows(table, batch))
            yield from enumerate(progress.through(rows, file.metadata.num_rows, READING), 1)
    except (pa.ArrowException, OSError, RecursionError, ValueError, OverflowError) as error:
        raise HatevizError(
            f"{path.name} is not a readable Parquet file: {first_line(error)}. Save it again."
        ) from error


def _class_names(schema: pa.Schema) -> dict[int | None, tuple[str, ...]]:
    """From Hugging Face's metadata, for columns of one class or of a list of them."""
    classes: dict[int | None, tuple[str, ...]] = {}
    for column, name in enumerate(schema.names):
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][name]
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            names = tuple(cell_text(name).strip() for name in feature["names"])
            if 1 < len(names) == len({name.casefold() for name in names if name}) <= limits.CLASSES:
                classes[column] = names
    return classes


def _batches(file: parquet.ParquetFile, path: Path, whole: bool) -> Iterator[pa.RecordBatch]:
    """A repeated value is stored once, so the sizes that a file states say little. What comes out is counted."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    if whole:
        limits.check_rows(path.name, file.metadata.num_rows)
    limits.check_expansion(path, sum(chunk.num_values for chunk in chunks) * _CELL_BYTES)
    limits.check_unpacked(path, sum(chunk.total_uncompressed_size for chunk in chunks), whole)
    # A chunk that packs this well may be one huge value, which every row of a batch repeats.
    dense = (c.total_uncompressed_size for c in chunks if c.total_uncompressed_size > 20 * c.total_compressed_size)
    unpacked = 0
    for batch in file.iter_batches(min(_BATCH, _BATCH_BYTES // max(dense, default=1) + 1)):
        for column in batch.columns:
            limits.check_unpacked(path, unpacked := unpacked + _size(column), whole)
        yield batch


def _size(array: pa.Array) -> int:
    """In bytes, with each row of a categorical column holding its own copy of the value."""
    if types.is_dictionary(array.type):
        counts = array.indices.drop_null().value_counts().to_pylist()
        return sum(_size(array.dictionary.slice(entry["values"], 1)) * entry["counts"] for entry in counts)
    if types.is_struct(array.type):
        return sum(map(_size, array.flatten()))
    return _size(array.flatten()) if _is_list(array.type) and not types.is_map(array.type) else int(array.nbytes)


def _is_list(kind: pa.DataType) -> bool:
    return bool(types.is_nested(kind) and not types.is_struct(kind))


@cache
def _is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(kind)


@cache
def _is_plain(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.bool_()) or types.is_integer(kind) or types.is_floating(kind)


def _rows(table: Table, batch: pa.RecordBatch) -> Iterator[list[Cell]]:
    columns = []
    for name, array in zip(table.columns, batch.columns, strict=False):
        cells = array.to_pylist()
        columns.append(cells := cells if _is_plain(array.type) else [plain_cell(cell, True) for cell in cells])
        if _is_binary(array.type) and any(cell and cell.startswith(BINARY) for cell in cells):
            warning = f"{table.name}: {quoted(name)} holds bytes that are not UTF-8 text. They show as base64."
            table.warnings += [] if warning in table.warnings else [warning]
    return map(list, zip(*columns, strict=True))


def typed(cell: Cell, kind: pa.DataType) -> Any:
    """The value that a stored cell had in a column of this type."""
    if cell is None or _is_plain(kind):
        return cell
    if types.is_dictionary(kind):
        return typed(cell, kind.value_type)
    if isinstance(kind, pa.BaseExtensionType):
        return UUID(cell) if kind == pa.uuid() else typed(cell, kind.storage_type)
    if isinstance(cell, dict) and types.is_struct(kind):
        return {field.name: typed(cell.get(field.name), field.type) for field in kind}
    if isinstance(cell, list) and types.is_map(kind):
        return [(typed(key, kind.key_type), typed(item, kind.item_type)) for key, item in cell]
    if isinstance(cell, list) and _is_list(kind):
        return [typed(item, kind.value_type) for item in cell]
    if isinstance(cell, str) and types.is_decimal(kind):
        with suppress(ArithmeticError):
            return Decimal(cell)
    if isinstance(cell, str) and _is_binary(kind):
        return as_bytes(cell)
    return as_date(cell) if types.is_temporal(kind) else cell


def column_types(layout: Layout) -> dict[int, pa.DataType]:
    """Of the columns whose cells `typed` changes."""
    kinds = {index: _unpacked(s.arrow_field).types[0] for index, s in layout.columns.items() if s.arrow_field}
    return {index: kind for index, kind in kinds.items() if not _is_plain(kind)}


def write_parquet(
    path: Path, columns: Sequence[str], rows: Iterator[Sequence[Cell]], layout: Layout, batch: int | None
) -> None:
    styles = [layout.column(index).arrow_field for index in range(len(columns))]
    originals = [_unpacked(style).field(0) if style else None for style in styles]

    def following() -> pa.Table:
        by_column = list(zip(*islice(rows, batch), strict=True)) or [()] * len(columns)
        arrays = list(map(_array, by_column, originals))
        fields = list(map(_field, columns, arrays, originals))
        # The metadata describes the columns by name and type, so it holds only while they are as they were.
        is_same = all(
            old is None or (old.name, old.type) == (new.name, new.type)
            for old, new in zip(originals, fields, strict=True)
        )
        metadata = _unpacked(layout.arrow_metadata).metadata if layout.arrow_metadata and is_same else None
        return pa.Table.from_arrays(arrays, schema=pa.schema(fields, metadata))

    table = following()
    with parquet.ParquetWriter(path, table.schema) as writer:
        while len(table):
            writer.write_table(table.cast(writer.schema))
            table = following()


def _field(name: str, array: pa.Array, original: pa.Field | None) -> pa.Field:
    if original is None:
        return pa.field(name, array.type)
    return pa.field(name, array.type, original.nullable or array.null_count > 0, original.metadata)


def _array(cells: Sequence[Cell], original: pa.Field | None) -> pa.Array:
    """In the type that the column came in; else in the one that its cells share; else as text."""
    unfit = pa.ArrowException, OverflowError, TypeError, ValueError
    if original is not None:
        with suppress(*unfit):
            return pa.array(cells, original.type)
    values = [None if isinstance(cell, str) and not cell else cell for cell in cells]  # a sheet's empty cell
    kinds = {datetime if isinstance(value, datetime) else type(value) for value in values} - {type(None)}
    if kinds == {date, datetime}:  # a sheet's midnight is a date
        values = [datetime.combine(value, time()) if type(value) is date else value for value in values]
    if str not in kinds and (len(kinds) == 1 or kinds in ({int, float}, {date, datetime})):
        with suppress(*unfit):
            if _count_fields(pa.infer_type(values)) <= _MOST_FIELDS:
                return pa.array(values)
    return pa.array([None if cell is None else cell_text(cell) for cell in cells], pa.string())


def _count_fields(kind: pa.DataType) -> float:
    """Parquet gives every row every field of a struct, and cannot hold a struct with none."""
    if not types.is_nested(kind):
        return 1
    return sum(_count_fields(kind.field(index).type) for index in range(kind.num_fields)) or float("inf")
