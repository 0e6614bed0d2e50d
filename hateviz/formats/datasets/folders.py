"""Datasets that come as several files: TweetEval, OLID's test sets, or one table a split."""

from dataclasses import dataclass
from pathlib import Path

from hateviz.errors import HatevizError, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.columns import OLID, split_in_file_name, split_name
from hateviz.formats.datasets.labels import class_lookup, label_key
from hateviz.formats.files import existing_file
from hateviz.formats.tables.decoding import choose_encoding, read_lines
from hateviz.formats.tables.read import SUFFIXES, read_table
from hateviz.formats.tables.table import Dialect, ReadOptions, Table
from hateviz.progress import SILENT, Progress
from hateviz.schema import DEV, TEST, TRAIN, Task, Tasks

TWEETEVAL = "tweeteval"


@dataclass(frozen=True)
class InputTable:
    """A table, with the split and the tasks that its layout gives it."""

    table: Table
    split: str | None = None
    tasks: Tasks = ()


def read_inputs(path: Path, options: ReadOptions, progress: Progress = SILENT) -> list[InputTable]:
    if not path.is_dir():
        if path.name.startswith("testset-level") and (path.parent / "labels-levela.csv").is_file():
            return [InputTable(_olid_test(path.parent, options), TEST, OLID)]
        return [InputTable(read_table(path, options, progress))]
    if any(path.glob("*_text.txt")):
        return _tweeteval(path, options)
    files = [
        file for file in sorted(path.iterdir()) if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
    ]
    by_split: dict[str, Path] = {}
    for file in files:
        if not (split := split_in_file_name(file.stem)):
            continue
        if by_split.setdefault(split, file) != file:
            raise HatevizError(
                f"Both {by_split[split].name} and {file.name} look like {split}. Import one file at a time."
            )
    splits = [split for split in (TRAIN, DEV, TEST) if split in by_split]
    inputs = [
        InputTable(read_table(by_split[split], options, progress.step(index, len(splits), split)), split)
        for index, split in enumerate(splits)
    ]
    if (path / "testset-levela.tsv").is_file():
        inputs.append(InputTable(_olid_test(path, options), TEST, OLID))
    if not inputs:
        raise HatevizError(f"{path} has no file with train, dev or test in its name. Import one file, by its own path.")
    return inputs


def last_saved(path: Path) -> list[int]:
    """When a file, or each file of a folder, was last written. Why one cannot be read is for its reader to say."""
    try:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [file.stat().st_mtime_ns for file in files if file.is_file()]
    except (OSError, ValueError):
        return []


def lines_of(path: Path, encoding: str | None = None, warnings: list[str] | None = None) -> list[str]:
    limits.check_size(path.name, existing_file(path).stat().st_size)
    return list(read_lines(path, choose_encoding(path, encoding, [] if warnings is None else warnings)))


def _tweeteval_task(folder: Path, options: ReadOptions) -> Task | None:
    if not (folder / "mapping.txt").is_file():
        return None
    entries = [line.split(maxsplit=1) for line in lines_of(folder / "mapping.txt", options.encoding) if line.strip()]
    if not entries or any(len(entry) != 2 for entry in entries):
        raise HatevizError("mapping.txt must have a number and a class name on each line. Mend it.")
    return Task("label", tuple(name.strip() for _, name in entries), codes=tuple(code for code, _ in entries))


def _tweeteval(folder: Path, options: ReadOptions) -> list[InputTable]:
    task = _tweeteval_task(folder, options)
    names = {key: task.classes[label] for key, label in class_lookup(task).items()} if task else {}
    stems = sorted(file.name.removesuffix("_text.txt") for file in folder.glob("*_text.txt"))
    inputs = []
    for stem in sorted(stems, key=lambda stem: {TRAIN: 0, DEV: 1}.get(split_name(stem), 2)):
        table = Table(f"{stem}_text.txt", ["id", "text", "label"], [], [], Dialect(TWEETEVAL))
        texts = lines_of(folder / table.name, options.encoding, table.warnings)
        label_file = folder / f"{stem}_labels.txt"
        labels = lines_of(label_file, options.encoding) if label_file.is_file() else [""] * len(texts)
        if len(labels) != len(texts):
            raise HatevizError(
                f"{stem}_text.txt has {len(texts):,} lines and {label_file.name} has {len(labels):,}. They must match."
            )
        split = split_name(stem)
        table.rows = [
            [f"{split}-{n}", text, names.get(label_key(label), label)]
            for n, (text, label) in enumerate(zip(texts, labels, strict=True), 1)
        ]
        table.lines = range(1, len(texts) + 1)
        inputs.append(InputTable(table, split, (task,) if task else ()))
    return inputs


def _olid_test(folder: Path, options: ReadOptions) -> Table:
    """Level A's tweets, with the labels of all three levels joined on by id."""
    table = read_table(folder / "testset-levela.tsv", ReadOptions(options.encoding, quoting=options.quoting))
    id_column = table.require("id", "OLID's test set has the columns id and tweet.")
    ids = [row[id_column].strip() for row in table.rows]
    for level, task in zip("abc", OLID, strict=True):
        file, labels = folder / f"labels-level{level}.csv", {}
        if file.is_file():
            pairs = read_table(file, ReadOptions(options.encoding, header=False))
            labels = {row[0].strip(): row[-1] for row in pairs.rows}
            if unknown_ids := labels.keys() - set(ids):
                raise HatevizError(
                    f"{file.name} has the id {quoted(min(unknown_ids))}, which {table.name} lacks. "
                    f"Use files of one release."
                )
        table.columns.append(task.name)
        for row, row_id in zip(table.rows, ids, strict=True):
            row.append(labels.get(row_id, "NULL" if labels and task.parent else ""))
    return table
