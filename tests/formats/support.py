"""Small files."""

import csv
import io
import tracemalloc

import openpyxl

ROWS = [
    ["572342198473023488", "NA", "1"],
    ["007", 'she said "no", twice; really', "0"],
    ["3", "two\nlines, café", "1"],
    ["4", "=1+1 | -2", ""],
    ["5", "null", "0"],
]


def delimited(rows=ROWS, header=("id", "text", "label"), **options):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **options}).writerows([header, *rows])
    return buffer.getvalue()


def imported(workspace, tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = workspace.import_data("d", tmp_path / name, **options)
    return result, workspace.rows("d").fillna("")


def saved_workbook(path, rows, sheet="Sheet", **other_sheets):
    book = openpyxl.Workbook()
    book.active.title = sheet
    for name, lines in {sheet: rows, **other_sheets}.items():
        cells = book[name] if name in book else book.create_sheet(name)
        for line in lines:
            cells.append(line)
    book.save(path)
    return path


def folder_of(tmp_path, files):
    (folder := tmp_path / "files").mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    return folder


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
