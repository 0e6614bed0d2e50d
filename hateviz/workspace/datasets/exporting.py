"""Getting rows and labels out."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import split_name
from hateviz.formats.datasets.dataset import Source
from hateviz.formats.datasets.export import Exporter, StoredRow, as_lines, columns_with_text, write_tweeteval
from hateviz.formats.datasets.folders import TWEETEVAL
from hateviz.formats.datasets.text_files import write_text_files
from hateviz.formats.redaction import without_text
from hateviz.formats.tables.layout import KEYED, TEXT_FILES
from hateviz.formats.tables.table import Cell
from hateviz.formats.tables.write import format_of, write_table
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.datasets import ExportResult
from hateviz.schema import UNLABELLED, Bools, Ints
from hateviz.store import datasets, labels, rows
from hateviz.store.database import Transaction
from hateviz.store.datasets import Dataset
from hateviz.workspace.datasets.importing import without_collection
from hateviz.workspace.datasets.splitting import held_out_name
from hateviz.workspace.storage import Storage

_BATCH = 20_000
_RESPELT = -3
"""Stands in for an imported label whose class has been renamed or merged, so that its cell is written anew."""

Sheet = tuple[list[str], Iterator[list[Cell]]]


@dataclass(frozen=True)
class ExportOptions:
    split: str | None = None
    changed_only: bool = False
    log: bool = False
    text: bool = True
    excluded: bool = True
    split_column: bool = False
    spreadsheet_safe: bool = False


def changed_rows(data: Dataset) -> Bools:
    flags: Bools = np.logical_or.reduce(
        [np.zeros(len(data), dtype=bool), *(data.current[t] != data.imported[t] for t in data.current)]
    )
    return flags


def _exported_rows(data: Dataset, options: ExportOptions) -> Ints:
    in_split = np.ones(len(data), dtype=bool) if options.split is None else data.in_split(split_name(options.split))
    return np.flatnonzero(
        in_split & (options.excluded | ~data.excluded) & (changed_rows(data) if options.changed_only else True)
    )


def _sources(tx: Transaction, data: Dataset, split: str | None) -> dict[int, Source]:
    sources = rows.sources(tx, data.id)
    return {
        int(start): sources[start]
        for start in np.unique(rows.source_of(sources, _exported_rows(data, ExportOptions(split))))
    }


def original_formats(storage: Storage, data: Dataset, split: str | None = None) -> list[str]:
    """The folder's layout, if it came as one and can go back so, and then its file's format."""
    with storage.db.read() as tx:
        sources = list(_sources(tx, data, split).values())
    return [TEXT_FILES] * _are_text_files(sources) + [sources[0].dialect.format]


def _are_text_files(sources: Iterable[Source]) -> bool:
    return all(source.layout.shape == TEXT_FILES for source in sources)


def _exporter(
    data: Dataset, sources: dict[int, Source], format: str, with_split: bool, left_out: Collection[tuple[int, int]] = ()
) -> Exporter:
    corrected = [
        name
        for name, stored in zip(data.current, data.stored_tasks, strict=True)
        if stored.respelled or (data.current[name] != data.imported[name]).any()
    ]
    return Exporter(data.tasks, sources, format, with_split, left_out, corrected)


def _stored_rows(
    tx: Transaction, data: Dataset, positions: Ints, options: ExportOptions, progress: Progress
) -> Iterator[StoredRow]:
    # Rows that were set aside go back to the split that they came in, unless today's splits are asked for.
    rejoined = {} if options.split_column else {held_out_name(name): name for name in data.split_names}
    splits = [rejoined.get(name, name) for name in data.split_names]
    imported = np.zeros((len(data), len(data.tasks)), dtype=np.int16)
    current = imported.copy()
    for index, stored in enumerate(data.stored_tasks):
        respelt = np.isin(datasets.imported_codes(tx, data.id, stored.id, len(data)), stored.respelled)
        imported[:, index] = np.where(respelt, _RESPELT, data.imported[stored.task.name])
        current[:, index] = data.current[stored.task.name]
    sources = rows.sources(tx, data.id)
    without_ids = [start for start, source in sources.items() if source.appended and source.id is None]
    for start in range(0, len(positions), _BATCH):
        progress(start / len(positions), "Writing the rows")
        batch = positions[start : start + _BATCH]
        numbered = batch[np.isin(rows.source_of(sources, batch), without_ids)]
        ids = dict(zip(numbered.tolist(), rows.ids(tx, data.id, numbered), strict=True))
        columns = (
            batch.tolist(),
            rows.cells(tx, data.id, batch),
            data.split_of[batch].tolist(),
            imported[batch].tolist(),
            current[batch].tolist(),
        )
        for position, (source, cells), split, before, now in zip(*columns, strict=True):
            yield StoredRow(source, position - source, splits[split], cells, before, now, id=ids.get(position, ""))


def _when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _note(tx: Transaction, data: Dataset, position: int, note: str, with_text: bool) -> Cell:
    return note if with_text or not note else without_text(note, rows.texts(tx, data.id, np.array([position]))[0])


def _changes(tx: Transaction, data: Dataset, positions: Ints, with_text: bool) -> Sheet:
    names = ["label"] if len(data.tasks) == 1 else [task.name for task in data.tasks]
    last = {
        e.position: e
        for e in labels.events(tx, data)
        if e.is_vote and e.task and e.label == data.current[e.task][e.position]
    }

    def cells(position: int) -> list[Cell]:
        event = last.get(position)
        both = [
            task.class_name(side[task.name][position]) for task in data.tasks for side in (data.imported, data.current)
        ]
        if event is None:
            return [*both, "", "", ""]
        return [*both, event.annotator, _when(event.time), _note(tx, data, position, event.note, with_text)]

    header = [f"{age}_{name}" for name in names for age in ("old", "new")] + ["annotator", "time", "note"]
    return header, map(cells, positions.tolist())


def _log(tx: Transaction, data: Dataset, positions: Ints, with_text: bool, progress: Progress) -> Sheet:
    exported = set(positions.tolist())
    lines = [line for line in labels.written_log(tx, data) if line.position in exported]

    def cells(row_id: str, line: labels.LogLine) -> list[Cell]:
        row = [line.version, row_id, data.split_at(line.position), line.task, line.old_label, line.new_label]
        note = _note(tx, data, line.position, line.note, with_text)
        return [*row, line.annotator, line.how, _when(line.time), note, line.undone]

    header = ["version", "id", "split", "task", "old_label", "new_label", "annotator", "how", "time", "note", "undone"]
    ids = rows.ids(tx, data.id, np.array([line.position for line in lines], dtype=np.int64))
    return header, progress.through(map(cells, ids, lines), len(lines), "Writing the log")


def _columns_with_text(storage: Storage, tx: Transaction, data: Dataset, progress: Progress) -> set[tuple[int, int]]:
    def search() -> set[tuple[int, int]]:
        cells = progress.through(rows.cells(tx, data.id, np.arange(len(data))), len(data), "Looking for the text")
        return columns_with_text(rows.sources(tx, data.id), cells)

    return storage.cached("columns with text", (data.id, data.revision), search)


def _prepare(
    storage: Storage, tx: Transaction, data: Dataset, format: str, options: ExportOptions, progress: Progress
) -> tuple[Exporter, list[str]]:
    """The table to write, and what the user should know of it."""
    sources, left_out = _sources(tx, data, options.split), set[tuple[int, int]]()
    if not options.text and not options.log:
        left_out = {column for column in _columns_with_text(storage, tx, data, progress) if column[0] in sources}
    exporter = _exporter(data, sources, format, options.split_column, left_out)
    if options.log:
        return exporter, _unlabelled_children(data)
    warnings = _unlabelled_children(data) + exporter.warnings
    if copies := [sources[key].columns[column] for key, column in sorted(left_out) if column != sources[key].text]:
        warnings.append(f"Left out too, for repeating the text: {listed(dict.fromkeys(copies))}.")
    if format == "json" and len(sources) > 1 and any(source.layout.shape == KEYED for source in sources.values()):
        warnings.append(
            "Ids may repeat from file to file, so the rows are written as a list and not keyed by id. "
            f"A {option('split')} that came as one file is written as it came."
        )
    for source in sources.values() if not options.changed_only else ():
        if source.layout.losses:
            warnings.append(f"From {source.name}, an export cannot carry {'; or '.join(source.layout.losses)}.")
    return exporter, warnings


def export_warnings(
    storage: Storage, data: Dataset, format: str, options: ExportOptions, progress: Progress = SILENT
) -> list[str]:
    """What `export` will say, to show before a download."""
    with storage.db.read() as tx:
        return _prepare(storage, tx, data, format, options, progress)[1]


def _write_rows(
    tx: Transaction, data: Dataset, target: Path, exporter: Exporter, options: ExportOptions, progress: Progress
) -> int:
    positions, sources = _exported_rows(data, options), _sources(tx, data, options.split).values()
    dialect, *others = dict.fromkeys(source.dialect for source in sources)
    if others or options.changed_only or options.log:
        dialect = replace(dialect, quoting=True)
    if options.log:
        return write_table(
            target, *_log(tx, data, positions, options.text, progress), dialect, options.spreadsheet_safe
        )
    has_whole_rows = options.text and not options.changed_only
    header, layout = exporter.header, exporter.layout(has_whole_rows)
    stored: Iterable[StoredRow] = _stored_rows(tx, data, positions, options, progress)
    if any(source.per_vote for source in sources):
        stored = as_lines(stored, _sources(tx, data, options.split))
        positions = np.array([line.source + line.index for line in stored], dtype=np.int64)
    body = exporter.rows(stored, layout)
    if not has_whole_rows and not exporter.has_ids:
        header = ["row_id" if "id" in header else "id", *header]
        layout = replace(layout, columns={place + 1: style for place, style in layout.columns.items()})
        body = ([row_id, *row] for row_id, row in zip(rows.ids(tx, data.id, positions), body, strict=True))
    if options.changed_only:
        added, details = _changes(tx, data, positions, options.text)
        header = header + [f"change_{name}" if name in header else name for name in added]
        body = map(list.__add__, body, details)
    write_table(target, header, body, dialect, options.spreadsheet_safe, layout=layout)
    return len(positions)


@without_collection()
def export(
    storage: Storage, name: str, target: Path, options: ExportOptions, progress: Progress = SILENT
) -> ExportResult:
    target = storage.output_path(target)
    with storage.db.read() as tx:
        data = datasets.load(tx, name)
        sources = _sources(tx, data, options.split)
        if not target.suffix and _are_text_files(sources.values()):
            return _export_text_files(tx, data, target, options, progress)
        if target.suffix or next(iter(sources.values())).dialect.format != TWEETEVAL:
            searching = 0 if options.text else 0.5
            exporter, warnings = _prepare(storage, tx, data, format_of(target), options, progress.between(0, searching))
            written = _write_rows(tx, data, target, exporter, options, progress.between(searching, 1))
            return {"rows": written, "warnings": warnings}
        if options != ExportOptions(options.split, excluded=options.excluded) or len(data.tasks) != 1:
            raise HatevizError("The TweetEval layout holds only whole rows of one task. Export to a .csv file.")
        positions = _exported_rows(data, options)
        write_tweeteval(target, data.tasks[0], sources, _stored_rows(tx, data, positions, options, progress))
        return {"rows": len(positions), "warnings": []}


def _export_text_files(
    tx: Transaction, data: Dataset, target: Path, options: ExportOptions, progress: Progress
) -> ExportResult:
    if options != ExportOptions(options.split, excluded=options.excluded):
        raise HatevizError("A folder of text files holds only whole rows. Export to a .csv file.")
    positions, tables, warnings = _exported_rows(data, options), [], []
    sources = _sources(tx, data, options.split)
    if len({source.name for source in sources.values()}) < len(sources):
        raise HatevizError("Two of the tables had one name. Export one split at a time, or to a .csv file.")
    for start, source in sources.items():
        exporter = _exporter(data, {start: source}, source.dialect.format, with_split=False)
        own = positions[rows.source_of(sources, positions) == start]
        stored, layout = as_lines(_stored_rows(tx, data, own, options, progress), sources), exporter.layout(True)
        body = exporter.rows(stored, layout)
        tables.append((source.name, exporter.header, body, source.dialect, layout, source.text - 1))
        warnings += exporter.warnings
    write_text_files(target, tables)
    return {"rows": len(positions), "warnings": list(dict.fromkeys(warnings))}


def _unlabelled_children(data: Dataset) -> list[str]:
    """Where a corrected parent has left a nested task without a label."""
    waiting = {
        name: int(((now == UNLABELLED) & (data.imported[name] != UNLABELLED)).sum())
        for name, now in data.current.items()
    }
    return [
        f"{quoted(task)} now applies to {counted(n, 'row')} that nobody has labelled for it. Those cells are empty."
        for task, n in waiting.items()
        if n
    ]
