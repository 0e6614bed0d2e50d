"""A folder with one text a file, and a table of labels that names the files."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats import limits
from hateviz.formats.files import atomic_write
from hateviz.formats.tables.decoding import choose_encoding, open_text
from hateviz.formats.tables.layout import TEXT_FILES, Layout
from hateviz.formats.tables.read import filled, stream_table
from hateviz.formats.tables.table import TEXT_NAMES, Cell, Dialect, ReadOptions, Table, cell_text
from hateviz.formats.tables.write import write_table
from hateviz.progress import SILENT, Progress


class TextFiles:
    """The .txt files in a folder, and up to two folders down."""

    def __init__(self, folder: Path, options: ReadOptions) -> None:
        self._folder, self._options = folder, options
        self._files = sorted(file for depth in range(3) for file in folder.glob("*/" * depth + "*.txt"))
        self._read: set[Path] = set()
        self._by_name: dict[str, list[Path]] = {}
        for file in self._files:
            for name in {file.stem, file.name, file.relative_to(folder).as_posix()}:
                self._by_name.setdefault(name, []).append(file)

    def _named_by(self, cell: Cell) -> list[Path]:
        """An upload loses its folders, so a path that is not there goes by its last part."""
        path = PurePosixPath(cell_text(cell).strip().replace("\\", "/"))
        return self._by_name.get(str(path)) or self._by_name.get(path.name, [])

    def _column(self, table: Table) -> int | None:
        top = table.rows[:50]
        for column in range(len(table.columns)) if table.find(*TEXT_NAMES) is None else ():
            if 2 * len({files[0] for row in top if (files := self._named_by(row[column]))}) > len(top):
                return column
        return None

    def are_named_in(self, path: Path) -> bool:
        with suppress(HatevizError):  # why a file cannot be read is for its reader to say
            if len(self._files) > 1:
                table, rows = stream_table(path, self._options, SILENT)
                return self._column(filled(table, islice(rows, 50))) is not None
        return False

    def join(self, table: Table, progress: Progress) -> None:
        """The table gains two columns: each text's file, and the text."""
        column, contents, size = self._column(table), [], 0
        if column is None:
            return
        for index, row in enumerate(progress.through(table.rows, len(table.rows), "Reading the texts")):
            files = self._named_by(row[column])
            limits.check_size(self._folder.name, size := size + sum(file.stat().st_size for file in files))
            texts = {self._text(file, table.warnings) for file in files}
            if len(texts) != 1:
                fault = "differing files have that name" if texts else "the folder has no .txt file of that name"
                raise HatevizError(
                    f"{table.place(index)} names {quoted(cell_text(row[column]))}, but {fault}. Mend it."
                )
            contents.append(text := texts.pop())
            row += [files[0].relative_to(self._folder).as_posix(), text.removesuffix("\n").removesuffix("\r")]
        endings = Counter(content[len(row[-1]) :] for content, row in zip(contents, table.rows, strict=True))
        table.layout.shape, table.layout.text_ending = TEXT_FILES, endings.most_common(1)[0][0]
        table.columns += ["text_file", "text"]
        table.hints.id = column

    def _text(self, file: Path, warnings: list[str]) -> str:
        self._read.add(file)
        with open_text(file, choose_encoding(file, self._options.encoding, warnings), "") as opened:
            return opened.read()

    def warn_of_the_rest(self, warnings: list[str]) -> None:
        if rest := [file.name for file in self._files if file not in self._read]:
            warnings.append(f"Not imported, as no table names them: {counted(len(rest), 'file')}, {listed(rest, 5)}.")


def write_text_files(
    folder: Path, tables: Iterable[tuple[str, Sequence[str], Iterable[list[Cell]], Dialect, Layout, int]]
) -> None:
    """Each table is its name, header, rows, dialect and layout, and the place of its column of files."""
    with atomic_write(folder) as draft:
        draft.mkdir()
        for name, header, rows, dialect, layout, place in tables:
            labels = []
            for row in rows:
                labels.append(row[:place] + row[place + 2 :])
                if row:
                    file = _inside(draft, cell_text(row[place]))
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_text(cell_text(row[place + 1]) + layout.text_ending, encoding="utf-8", newline="")
            write_table(_inside(draft, name), [*header[:place], *header[place + 2 :]], labels, dialect, layout=layout)


def _inside(folder: Path, name: str) -> Path:
    """A workspace may come from somebody else, and so may the names in it."""
    if folder.resolve() not in (folder / name).resolve().parents:
        raise HatevizError(f"{quoted(name)} is not a name for a file in the folder. Export to a .csv file.")
    return folder / name
