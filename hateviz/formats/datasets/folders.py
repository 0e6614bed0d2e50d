"""Datasets that come as several files: TweetEval, OLID's test sets, or one table a split."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hateviz.errors import HatevizError, listed, quoted
from hateviz.formats import limits
from hateviz.formats.datasets.columns import OLID, split_in_file_name, split_name
from hateviz.formats.datasets.labels import class_lookup, label_key
from hateviz.formats.datasets.text_files import TextFiles
from hateviz.formats.files import existing_file
from hateviz.formats.tables.decoding import choose_encoding, read_lines
from hateviz.formats.tables.read import SUFFIXES, read_table
from hateviz.formats.tables.table import TEXT_NAMES, Dialect, ReadOptions, Table, name_key
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.schema import DEV, TEST, TRAIN, Task, Tasks

TWEETEVAL = "tweeteval"

_GLUED = re.compile(r"(.*)(train(?:ing)?|dev(?:elopment)?|val(?:id(?:ation)?)?|test(?:ing)?)(.*)")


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
    files = [file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith((".", "~$"))]
    if any(file.name.endswith("_text.txt") for file in files):
        inputs = _tweeteval(path, options)
        read = {name for item in inputs for name in (item.table.name, item.table.name.replace("_text.", "_labels."))}
        read.add("mapping.txt")
    elif labelled := _with_text_files(path, files, options, progress):
        inputs = labelled
        read = {item.table.name for item in inputs} | {file.name for file in files if file.suffix == ".txt"}
    else:
        has_olid_test = (path / "testset-levela.tsv").is_file()
        files = [
            file for file in files if not (has_olid_test and file.name.startswith(("testset-level", "labels-level")))
        ]
        inputs = _one_table_a_split([file for file in files if file.suffix.lower() in SUFFIXES], options, progress)
        inputs += [InputTable(_olid_test(path, options), TEST, OLID)] if has_olid_test else []
        read = {item.table.name for item in inputs}
    if not inputs:
        among = f" among {listed(file.name for file in files)}" if files else ""
        raise HatevizError(f"No table{among} has train, dev or test in its name. Import one file at a time.")
    if unread := [file.name for file in files if file.name not in read]:
        inputs[0].table.warnings.append(
            f"Not imported: {listed(unread, 20)}. If one holds rows, import it by itself and give {option('split')}."
        )
    return inputs


def _with_text_files(folder: Path, files: Sequence[Path], options: ReadOptions, progress: Progress) -> list[InputTable]:
    """The tables whose rows name files of text, with those texts."""
    texts = TextFiles(folder, options)
    tables = [file for file in files if file.suffix.lower() in {*SUFFIXES} - {".txt"} and texts.are_named_in(file)]
    if len(tables) == 1:
        inputs = [InputTable(read_table(tables[0], options))]
    else:
        inputs = _one_table_a_split(tables, options, SILENT)
    for index, item in enumerate(inputs):
        texts.join(item.table, progress.step(index, len(inputs)))
    if inputs:
        texts.warn_of_the_rest(inputs[0].table.warnings)
    return inputs


def _glued_splits(files: Sequence[Path]) -> dict[Path, str]:
    """`latest` is no test file, so a split inside a word counts only between names that are otherwise the same."""
    matches = {file: match for file in files if (match := _GLUED.fullmatch(file.stem.lower()))}
    rests = Counter((match[1], match[3]) for match in matches.values())
    return {file: split_name(match[2]) for file, match in matches.items() if rests[match[1], match[3]] > 1}


def _one_table_a_split(files: Sequence[Path], options: ReadOptions, progress: Progress) -> list[InputTable]:
    by_split: dict[str, Path] = {}
    glued = _glued_splits(files)
    for file in files:
        if (split := split_in_file_name(file.stem) or glued.get(file)) and by_split.setdefault(split, file) != file:
            raise HatevizError(
                f"Both {by_split[split].name} and {file.name} look like {split}. Import one file at a time."
            )
    usual = [split for split in (TRAIN, DEV, TEST) if split in by_split]
    inputs = [
        InputTable(read_table(by_split[split], options, progress.step(index, len(files), split)), split)
        for index, split in enumerate(usual)
    ]
    others = [file for file in files if file not in by_split.values()] if inputs else []
    for index, file in enumerate(others, len(usual)):
        with suppress(HatevizError):  # a read-me, say: the caller names it
            table = read_table(file, options, progress.step(index, len(files), file.stem))
            split = _own_words(file.stem, by_split[usual[0]].stem)
            if _is_like(table, inputs[0].table) and split not in {item.split for item in inputs}:
                table.warnings.append(
                    f"{file.name} has neither train, dev nor test in its name, so it is the split {quoted(split)}."
                )
                inputs.append(InputTable(table, split))
    return inputs


def _own_words(name: str, sibling: str) -> str:
    """`posts_holdout` beside `posts_train` is `holdout`."""
    words, shared = (re.split(r"[\s_.-]+", stem) for stem in (name, sibling))
    return "-".join(word for word in words if word not in shared) or name


def _is_like(table: Table, other: Table) -> bool:
    """Whether it has the same columns, or at least the same column of texts."""
    columns, others = (set(map(name_key, each.columns)) for each in (table, other))
    return columns == others or bool(columns & others & set(TEXT_NAMES))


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
