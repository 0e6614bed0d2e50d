"""From what a table says of each task to the task, each row's label, and the votes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets import labels
from hateviz.formats.datasets.labels import LabelOptions, as_number, label_key
from hateviz.formats.datasets.shapes.answers import Answers, Placement, prefix_of
from hateviz.formats.tables.table import Cell, Table, cell_text, name_key
from hateviz.naming import option
from hateviz.schema import UNLABELLED, Floats, Ints, Labels, Task, Tasks
from hateviz.votes import Votes

_YES_NO = (("0", "1"), ("no", "yes"))


@dataclass
class TaskReader:
    """Reads one table's answers. With one vote a line, several of its lines are one row."""

    table: Table
    options: LabelOptions
    row_of: Ints
    """For each line."""
    splits: Sequence[str]
    """For each row."""
    tasks: list[Task] = field(default_factory=list)
    labels: Labels = field(default_factory=dict)
    votes: dict[str, Votes] = field(default_factory=dict)
    columns: dict[str, int] = field(default_factory=dict)
    spellings: dict[str, dict[str, Cell]] = field(default_factory=dict)
    placements: dict[str, Placement] = field(default_factory=dict)
    _by_line: Labels = field(default_factory=dict)
    """What each line says, which is what nests one task in another."""

    def read(self, found: list[Answers], known: Tasks, preset: Tasks) -> None:
        """`known` are the dataset's tasks so far. `preset` are those of a layout, which gain no classes."""
        unclaimed = {name_key(answers.name): answers for answers in found}
        if len(unclaimed) < len(found):
            raise HatevizError(
                f"{self.table.name} would have two tasks of one name, among {listed(a.name for a in found)}. "
                f"Give {option('label')} one of the columns that share a label."
            )
        tasks = known or preset
        if len(tasks) == len(found) == 1 and not found[0].label_set:
            unclaimed = {name_key(tasks[0].name): found[0]}
        for task in tasks:
            answers = unclaimed.pop(name_key(task.name), None) or self._absent(task, found)
            self._read(task, answers, fixed=bool(preset))
        for answers in unclaimed.values():
            self._read(None, answers, fixed=False)
        if not preset:
            self._group_yes_or_no(len(tasks))

    def _absent(self, task: Task, found: list[Answers]) -> Answers:
        """A label that none of this file's lists names is one that its labelled rows lack."""
        for other in found:
            if other.label_set == task.label_set and other.placement and other.placement.kind == "member":
                placement = replace(other.placement, value=task.name, heading=task.name)
                cells = [cell and task.classes[0] for cell in other.cells or ()]
                return Answers(task.name, cells=cells, placement=placement)
        return Answers(task.name, cells=[""] * len(self.row_of))

    def _read(self, task: Task | None, answers: Answers, fixed: bool) -> None:
        ballots, given = answers.ballots, answers.cells or []
        counted_votes, keys = self._keys(answers)
        if self.options.out_of and answers.column is not None:
            example = next((cell for cell in given if cell_text(cell).strip()), "")
            placement = Placement("count", answers.column, self.options.out_of, example=example)
            answers = replace(answers, column=None, placement=placement)
        cells = [*given, *(ballots.cells if ballots else ())]
        lines = np.concatenate([np.arange(len(given)), ballots.lines if ballots else np.arange(0)])
        if counted_votes is not None:
            answers, cells = replace(answers, classes=_YES_NO[0]), list(keys)
        elif names := self.table.hints.classes.get(answers.column):
            answers, cells = replace(answers, classes=names), [_class_named(cell, names) for cell in cells]
            keys = list(map(label_key, cells))
        place = replace(self.table, lines=np.asarray(self.table.lines)[lines].tolist()) if ballots else self.table
        earlier = {name: each[lines] for name, each in self._by_line.items()}
        task, keys = self._task(task, answers, place, cells, keys, lines, earlier, fixed)
        codes = labels.encode(task, place, keys, earlier)
        self.tasks.append(task)
        self._by_line[task.name] = np.full(len(self.row_of), UNLABELLED)
        self._by_line[task.name][lines[::-1]] = codes[::-1]
        if ballots:
            votes = Votes.cast(self.row_of[ballots.lines], codes[len(given) :], ballots.annotators, ballots.names)
            self.votes[task.name] = self._latest(task, votes)
        elif counted_votes is not None:
            self.votes[task.name] = counted_votes
        row_labels = self._of_rows(task, codes[: len(given)]) if given else self._majority(task, answers)
        self.labels[task.name] = labels.fitted(task, row_labels, self.labels)
        if answers.placement:
            self.placements[task.name] = answers.placement
        elif answers.column is not None:
            self.columns[task.name] = answers.column
            self.spellings[task.name] = self._spellings(task, answers, keys[: len(given)], codes[: len(given)])

    def _keys(self, answers: Answers) -> tuple[Votes | None, list[str]]:
        """The votes that counts or shares stand for, and the key of each label and then of each ballot."""
        table, options, given = self.table, self.options, answers.cells or []
        if options.out_of and answers.column is not None:
            yes = labels.vote_counts(table, answers.name, given, options.out_of, options.missing_keys)
            votes = Votes.counted(np.column_stack([options.out_of - yes, yes]))
            return votes, self._cut(answers.name, yes / options.out_of)
        keys = labels.label_keys(table, answers.name, given, options)
        if answers.ballots:
            return None, keys + labels.label_keys(table, answers.name, answers.ballots.cells, options)
        shares = labels.vote_shares(given, keys) if options.threshold is not None else None
        return None if shares is None else Votes.shared(np.column_stack([1 - shares, shares])), keys

    def _cut(self, name: str, shares: Floats) -> list[str]:
        """The key of the class that each share of yes-votes gives."""
        threshold = self.options.threshold
        if threshold is None:
            self._warn_of_ties(name, int((shares == 0.5).sum()))
        sides = [shares < 0.5, shares > 0.5] if threshold is None else [shares < threshold, shares >= threshold]
        return list(np.select(sides, _YES_NO[0], "").tolist())

    def _task(
        self,
        task: Task | None,
        answers: Answers,
        place: Table,
        cells: list[Cell],
        keys: list[str],
        lines: Ints,
        earlier: Labels,
        fixed: bool,
    ) -> tuple[Task, list[str]]:
        """The task, and the keys without those that turn out to mean no label."""
        is_new = task is None
        if task is None and answers.classes:
            numbered = answers.column in self.table.hints.classes
            codes = tuple(map(str, range(len(answers.classes)))) if numbered else ()
            task, is_new = Task(answers.name, answers.classes, codes=codes), False
        shape = task or labels.infer_task(answers.name, cells, keys, tuple(self.tasks), earlier)
        if self.options.missing is None and not shape.parent:
            splits = (self.splits[row] for row in self.row_of[lines].tolist())
            if marks := labels.marks_of_no_label(self.table, answers.name, keys, splits, task):
                keys = ["" if key in marks else key for key in keys]
                shape = task or labels.infer_task(answers.name, cells, keys, (), {})
        shape = shape if is_new else labels.widened(shape, place, cells, keys, fixed)
        if answers.label_set and not shape.label_set and set(shape.classes) <= set(_YES_NO[0]):
            shape = replace(shape, classes=_YES_NO[0] if is_new else shape.classes, label_set=answers.label_set)
        return shape, keys

    def _spellings(self, task: Task, answers: Answers, keys: list[str], codes: Ints) -> dict[str, Cell]:
        if names := self.table.hints.classes.get(answers.column):
            lookup = labels.class_lookup(task)
            return {str(lookup[label_key(name)]): number for number, name in enumerate(names)} | {str(UNLABELLED): -1}
        return labels.usual_spellings(answers.cells or [], keys, codes)

    def _latest(self, task: Task, votes: Votes) -> Votes:
        """Of somebody who voted twice on a row, the later vote counts."""
        who = np.where(
            votes.annotators < 0, -1 - np.arange(len(votes)), votes.rows * len(votes.names) + votes.annotators
        )
        _, from_the_end = np.unique(who[::-1], return_index=True)
        if repeats := len(votes) - len(from_the_end):
            self.table.warnings.append(
                f"{self.table.name}: an annotator votes again on the same row in {counted(repeats, 'place')}. "
                f"The later vote counts. If those are different rows, name what parts them with {option('item')}."
            )
        return votes.take(np.sort(len(votes) - 1 - from_the_end))

    def _of_rows(self, task: Task, of_lines: Ints) -> Ints:
        if len(of_lines) == len(self.splits):
            return of_lines
        of_rows = np.full(len(self.splits), UNLABELLED)
        has_label = of_lines != UNLABELLED
        of_rows[self.row_of[has_label]] = of_lines[has_label]
        if len(differing := np.flatnonzero(has_label & (of_rows[self.row_of] != of_lines))):
            raise HatevizError(
                f"{self.table.place(differing[0])}: the lines of one row differ in {quoted(task.name)}. "
                f"If that column holds votes, give it as {option('votes')}."
            )
        return of_rows

    def _majority(self, task: Task, answers: Answers) -> Ints:
        """A nested task counts only the votes that the row's parent allows."""
        size, threshold = len(self.splits), self.options.threshold
        if not task.classes:
            return np.full(size, UNLABELLED)
        counts = self.votes[task.name].counts(size, len(task.classes))
        if task.parent:
            counts *= np.column_stack([np.isin(self.labels[task.parent], parents) for parents in task.under])
        most = counts.max(axis=1)
        written = answers.ballots.cells if answers.ballots else []
        if threshold is not None and set(map(label_key, set(map(cell_text, written)))) <= {"", *_YES_NO[0]}:
            yes = counts[:, [label_key(name) == "1" for name in task.codes or task.classes]].sum(axis=1)
            cut = self._cut(task.name, yes / counts.sum(axis=1).clip(1))
            return np.where(most > 0, labels.encode(replace(task, parent=None), self.table, cut, {}), UNLABELLED)
        is_tied = (most > 0) & ((counts == most[:, None]).sum(axis=1) > 1)
        self._warn_of_ties(task.name, int(is_tied.sum()))
        return np.where((most > 0) & ~is_tied, counts.argmax(axis=1), UNLABELLED)

    def _warn_of_ties(self, name: str, ties: int) -> None:
        if ties:
            self.table.warnings.append(
                f"{self.table.name}: the votes on {quoted(name)} are tied in {counted(ties, 'row')}. "
                "A tied row is unlabelled, and keeps its votes."
            )

    def _group_yes_or_no(self, first_new: int) -> None:
        """Several yes/no columns side by side are a label set. A rare label may have no yes in this file."""
        parents = {task.parent for task in self.tasks}
        members = {
            index: classes
            for index, task in enumerate(self.tasks)
            if index >= first_new and not (task.parent or task.label_set or task.name in parents)
            for classes in _YES_NO
            if tuple(map(label_key, task.classes)) in (classes, classes[:1])
        }
        if len(members) > 1:
            prefixes = {prefix_of(self.tasks[index].name)[0] for index in members}
            name = prefixes.pop() if len(prefixes) == 1 else "labels"
            for index, classes in members.items():
                task = self.tasks[index]
                self.tasks[index] = replace(task, classes=(*task.classes, classes[1])[:2], label_set=name)


def _class_named(cell: Cell, names: Sequence[str]) -> Cell:
    """Hugging Face stores a class as its number, and no label as -1."""
    number = as_number(cell)
    return cell if number is None or number >= len(names) else "" if number < 0 else names[int(number)]
