"""xlsx, in and out. Calamine reads the values, after a look for what it hides: formulas, errors and far cells."""

import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError, InvalidWorksheetName
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from hateviz.errors import HatevizError, counted, first_line, listed, unknown
from hateviz.formats import limits
from hateviz.formats.tables.cells import Cell, as_date, cell_text, is_blank, plain_cell
from hateviz.formats.tables.decoding import READING
from hateviz.formats.tables.grid import grid_rows
from hateviz.formats.tables.layout import Layout
from hateviz.formats.tables.table import Dialect, NumberedRows, ReadOptions, Table
from hateviz.naming import option
from hateviz.progress import STRIDE, Progress

_ROWS, _COLUMNS, _CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT = 10**15
"""A sheet stores every number as a float, and shows 15 digits of it."""
_DATE_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}

Position = tuple[int, int]


class _Style(NamedTuple):
    number_format: str | int = 0
    is_coloured: bool = False


@dataclass
class _Contents:
    filled: int = 0
    characters: int = 0
    lowest: Position = (0, 0)
    rightmost: Position = (0, 0)
    formulas: list[Position] = field(default_factory=list)
    uncalculated: list[Position] = field(default_factory=list)
    errors: dict[Position, str] = field(default_factory=dict)
    coloured: list[Position] = field(default_factory=list)
    number_formats: dict[Position, str | int] = field(default_factory=dict)
    has_comments: bool = False


def _elements(archive: zipfile.ZipFile, part: str, name: str) -> Iterator[ElementTree.Element]:
    with archive.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.rpartition("}")[2] == name:
                yield element
                element.clear()


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    links = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    targets = {link.attrib["Id"]: "xl/" + re.sub("^/?xl/", "", link.attrib["Target"]) for link in links}
    return {
        sheet.attrib["name"]: targets[link]
        for sheet in _elements(archive, "xl/workbook.xml", "sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _styles(archive: zipfile.ZipFile) -> dict[str, _Style]:
    """By the number with which a cell names its style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {item.get("numFmtId"): item.get("formatCode") for item in root.iterfind("{*}numFmts/*")}
    fills = [fill.find("*[@patternType='solid']") is not None for fill in root.iterfind("{*}fills/*")]
    inks = [font.find("{*}color[@rgb]") for font in root.iterfind("{*}fonts/*")]
    coloured_fills = {str(index) for index, is_solid in enumerate(fills) if is_solid}
    coloured_fonts = {str(i) for i, ink in enumerate(inks) if ink is not None and ink.attrib["rgb"][-6:] != "000000"}
    return {
        str(index): _Style(
            codes.get(style.get("numFmtId")) or int(style.get("numFmtId", 0)),
            style.get("fillId") in coloured_fills or style.get("fontId") in coloured_fonts,
        )
        for index, style in enumerate(root.iterfind("{*}cellXfs/*"))
    }


def _filled_cells(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[Position, dict[str, str], dict[str, Any]]]:
    """Each one's position, its type `t` and style `s`, and its children: `f` for a formula, `v` for a value."""
    row = -1
    for element in _elements(archive, part, "row"):
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            row, column = xl_cell_to_rowcol(name) if (name := cell.get("r")) else (row, column + 1)
            if len(cell):
                yield (row, column), cell.attrib, {child.tag.rpartition("}")[2]: child.text for child in cell}


def _look_over(archive: zipfile.ZipFile, part: str, progress: Progress) -> _Contents:
    strings = (name for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml")
    lengths = [sum(map(len, item.itertext())) for name in strings for item in _elements(archive, name, "si")]
    # A library that cannot calculate stores 0 for every formula, and asks the spreadsheet to do it.
    is_deferred = any(c.get("fullCalcOnLoad") in ("1", "true") for c in _elements(archive, "xl/workbook.xml", "calcPr"))
    contents, styles = _Contents(), _styles(archive)
    contents.has_comments = any(re.match("xl/.*comments?[0-9]*.xml", name) for name in archive.namelist())
    for position, attributes, children in _filled_cells(archive, part):
        kind = attributes.get("t", "n")
        if style := styles.get(attributes.get("s", "")):
            contents.coloured += [position] * style.is_coloured
            if style.number_format and kind in ("n", "d"):
                contents.number_formats[position] = style.number_format
        if contents.filled % STRIDE == 0:
            progress(0.0, READING)
        contents.filled += 1
        contents.lowest = max(contents.lowest, position)
        if position[1] > contents.rightmost[1]:
            contents.rightmost = position
        value = children.get("v")
        if kind == "s" and value:
            contents.characters += lengths[int(value)]
        elif kind == "e" and value:
            contents.errors[position] = value
        if "f" in children:
            contents.formulas.append(position)
            if (value is None and kind != "str") or (is_deferred and value == "0"):
                contents.uncalculated.append(position)
    return contents


def _choose_sheet(archive: zipfile.ZipFile, parts: dict[str, str], name: str, chosen: str | None) -> str:
    if chosen and chosen not in parts:
        raise unknown("sheet", chosen, parts)
    sheets = [chosen] if chosen else [sheet for sheet, part in parts.items() if any(_filled_cells(archive, part))]
    if len(sheets) > 1:
        raise HatevizError(f"{name} has the sheets {listed(sheets)}. Choose one with {option('sheet')}.")
    return (sheets or list(parts))[0]


def _cells(positions: Sequence[Position], noun: str) -> str:
    return f"{counted(len(positions), noun)} ({'first ' * (len(positions) > 1)}at {xl_rowcol_to_cell(*positions[0])})"


def _kind(cell: Cell) -> str:
    return next((kind.__name__ for kind in _DATE_FORMATS if isinstance(cell, kind)), "number")


def _note_number_formats(layout: Layout, grid: list[list[Any]], formats: dict[Position, str | int]) -> None:
    """A column keeps its commonest format for numbers, and for each kind of date. Any other is a loss."""
    for column in sorted({column for _, column in formats if column >= layout.indent}):
        by_kind = defaultdict[str, list[Position]](list)
        for row, cells in enumerate(grid):
            if column < len(cells) and not isinstance(cells[column], str | bool):
                by_kind[_kind(cells[column])].append((row, column))
        for kind, positions in by_kind.items():
            [(usual, _)] = Counter(formats.get(position, 0) for position in positions).most_common(1)
            layout.column(column - layout.indent).number_formats[kind] = usual
            if unusual := [position for position in positions if formats.get(position, 0) != usual]:
                layout.losses.append(f"the number format of {_cells(unusual, 'cell')}, which takes its column's")


def _note_losses(table: Table, contents: _Contents, other_sheets: Sequence[str]) -> None:
    if contents.coloured:
        table.layout.losses.append(f"the colour of {_cells(contents.coloured, 'cell')}")
    if contents.has_comments:
        table.layout.losses.append("the comments on cells")
    if other_sheets:
        table.layout.losses.append(f"the other {'sheets' if other_sheets[1:] else 'sheet'} {listed(other_sheets)}")
    if contents.formulas:
        table.layout.losses.append(f"{_cells(contents.formulas, 'formula')}, of which only the value is written")
    if contents.errors:
        errors = _cells(list(contents.errors), "error cell")
        table.layout.losses.append(f"{errors}, written as text")
        table.warnings.append(
            f"{table.name} has {errors}, such as {next(iter(contents.errors.values()))}. An error counts as no label."
        )
    if contents.uncalculated:
        table.warnings.append(
            f"{table.name} has {_cells(contents.uncalculated, 'formula')} with no calculated value, read as empty. "
            "To have the values, open the file in a spreadsheet and save it."
        )


def _stored(value: Any) -> Cell:
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT else plain_cell(value)


def read_workbook(table: Table, path: Path, options: ReadOptions, progress: Progress) -> NumberedRows:
    try:
        with zipfile.ZipFile(path) as archive:
            limits.check_unpacked(path, sum(member.file_size for member in archive.infolist()))
            parts = _sheet_parts(archive)
            sheet = _choose_sheet(archive, parts, path.name, options.sheet)
            contents = _look_over(archive, parts[sheet], progress)
        limits.check_unpacked(path, contents.characters)
        height, width = contents.lowest[0] + 1, contents.rightmost[1] + 1
        edges = " and ".join(dict.fromkeys(xl_rowcol_to_cell(*at) for at in (contents.lowest, contents.rightmost)))
        limits.check_sparseness(path.name, height * width, contents.filled, f"Clear any stray cell: see {edges}.")
        with path.open("rb") as file:
            grid: list[list[Any]] = CalamineWorkbook.from_filelike(file).get_sheet_by_name(sheet).to_python(False)
    except (
        zipfile.BadZipFile,
        zlib.error,
        CalamineError,
        ElementTree.ParseError,
        LookupError,
        ValueError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise HatevizError(
            f"{path.name} is not a readable workbook: {first_line(error)}. Unpack it, or save it as xlsx."
        ) from error
    for (row, column), text in (dict.fromkeys(contents.uncalculated, "") | contents.errors).items():
        if row < len(grid) and column < len(grid[row]):
            grid[row][column] = text
    filled = {line: row for line, row in enumerate(grid, 1) if not all(map(is_blank, row))}
    indent = next((column for column in range(width) if any(row[column] != "" for row in filled.values())), 0)
    table.dialect, table.layout.sheet, table.layout.indent = Dialect("xlsx"), sheet, indent
    _note_losses(table, contents, [name for name in parts if name != sheet])
    _note_number_formats(table.layout, grid, contents.number_formats)
    rows = (
        (line, list(map(_stored, filled[line][indent:])) if line in filled else []) for line in range(1, len(grid) + 1)
    )
    yield from grid_rows(table, progress.between(0.5, 1).through(rows, len(grid), READING), options.header)


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def _fits_as_number(cell: Cell) -> bool:
    if isinstance(cell, Decimal):
        return abs(cell) < _EXACT and Decimal(repr(float(cell))) == cell
    return abs(cell) < (_EXACT if isinstance(cell, int) else float("inf")) if isinstance(cell, int | float) else False


def write_workbook(path: Path, columns: Sequence[str], rows: Iterator[Sequence[Cell]], layout: Layout) -> None:
    """Text is typed as text, so that no tweet becomes a formula. So is what a sheet would round, such as a long id."""
    headings = (layout.column(index).heading for index in range(len(columns)))
    header = [
        old if old is not None and cell_text(old) == new else new for old, new in zip(headings, columns, strict=True)
    ]
    top = [*(list(map(as_date, row)) for row in layout.title), *[header] * layout.has_header]
    try:
        with Workbook(path, {"constant_memory": True}) as book:
            try:
                sheet = book.add_worksheet(layout.sheet or None)
            except InvalidWorksheetName:  # other programs allow more than Excel does
                sheet = book.add_worksheet()
            as_text = book.add_format({"num_format": "@"})
            usual = {kind.__name__: code for kind, code in _DATE_FORMATS.items()}

            @cache
            def style(column: int, kind: str) -> Any:
                code = layout.column(column - layout.indent).number_formats.get(kind) or usual.get(kind)
                return code and book.add_format({"num_format": code})

            if top:
                sheet.freeze_panes(len(top), 0)
            for row, cells in enumerate(chain(top, rows)):
                for column, cell in enumerate(cells, layout.indent):
                    text = cell_text(cell)
                    if row >= _ROWS or column >= _COLUMNS or len(text) > _CHARACTERS:
                        raise HatevizError(
                            f"Row {row + 1:,} does not fit in a sheet, which holds {_ROWS:,} rows, {_COLUMNS:,} "
                            f"columns and {_CHARACTERS:,} characters a cell. Export as .csv or .parquet."
                        )
                    if isinstance(cell, bool):
                        sheet.write_boolean(row, column, cell)
                    elif _fits_as_number(cell):
                        sheet.write_number(row, column, _AllDigits(cell), style(column, _kind(cell)))
                    elif isinstance(cell, date | time | timedelta) and _fits_as_date(cell):
                        sheet.write_datetime(row, column, cell, style(column, _kind(cell)))
                    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
                        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], as_text)
                    elif text:
                        sheet.write_string(row, column, text, as_text)
    except FileCreateError as error:
        raise error.args[0] from error


def _fits_as_date(cell: date | time | timedelta) -> bool:
    """A sheet has no time zones, and its days begin in 1900."""
    return not getattr(cell, "tzinfo", None) and getattr(cell, "year", 1900) >= 1900
