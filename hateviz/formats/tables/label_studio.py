"""Label Studio's JSON: tasks with nested `data` and `annotations`, as flat rows and back again."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from hateviz.formats.tables.cells import Cell, cell_text, plain_cell
from hateviz.formats.tables.layout import LABEL_STUDIO, Layout
from hateviz.formats.tables.table import Table

DATA, CHOICES = "data", "choices"
Json = dict[str, Any]


def is_export(records: Sequence[Any]) -> bool:
    has_data = all(isinstance(record, dict) and isinstance(record.get(DATA), dict) for record in records)
    return has_data and any(isinstance(record.get("annotations"), list) for record in records)


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _annotations(task: Json) -> list[Json]:
    return [annotation for annotation in _objects(task.get("annotations")) if not annotation.get("was_cancelled")]


def _results(annotation: Json) -> Iterator[Json]:
    """Those that are choices about the whole text, and not about a span of it."""
    for result in _objects(annotation.get("result")):
        value = result.get("value")
        if isinstance(value, dict) and isinstance(value.get(CHOICES), list) and "start" not in value:
            yield result


def _answer(annotation: Json, name: str, is_set: bool) -> Cell:
    chosen = (result["value"][CHOICES] for result in _results(annotation) if result.get("from_name") == name)
    choices = [cell_text(choice) for choice in next(chosen, [])]
    return choices if is_set else next(iter(choices), None)


def _label(task: Json, name: str, is_set: bool) -> Cell:
    """The ground truth, else the commonest choice. A set has the labels that more than half chose."""
    annotations = _annotations(task)
    truths = [annotation for annotation in annotations if annotation.get("ground_truth")]
    answers = [_answer(annotation, name, is_set) for annotation in truths[-1:] or annotations]
    if is_set:
        counts = Counter(label for answer in answers for label in answer)
        return [label for label, count in counts.items() if 2 * count > len(answers)] if answers else None
    leaders = Counter(filter(None, answers)).most_common(2)
    return leaders[0][0] if len({count for _, count in leaders}) == len(leaders) > 0 else None


def _votes(task: Json, name: str, is_set: bool) -> dict[str, Cell]:
    """A ground truth by nobody is a correction that was exported from here."""
    votes = {}
    for number, annotation in enumerate(_annotations(task), 1):
        who = annotation.get("completed_by")
        if who is not None or not annotation.get("ground_truth"):
            who = who.get("email") or who.get("id") if isinstance(who, dict) else who
            votes[cell_text(who) or " " * number] = _answer(annotation, name, is_set)  # a blank name is nobody's
    return votes


def flattened(table: Table, tasks: Sequence[Json]) -> Iterator[Json]:
    """Each task with its data and its labels as keys of its own. The table learns which columns those are."""
    is_set: dict[str, bool] = {}
    for result in (result for task in tasks for annotation in _annotations(task) for result in _results(annotation)):
        name = cell_text(result.get("from_name"))
        is_set[name] = is_set.get(name, False) or len(result["value"][CHOICES]) > 1
    places = [
        *dict.fromkeys(("", key) for task in tasks for key in task if key != DATA),
        *((CHOICES, name) for name in is_set),
        *dict.fromkeys((DATA, key) for task in tasks for key in task[DATA]),
    ]
    headings: dict[str, None] = {}
    for part, key in places:
        while key in headings:
            key = f"{part}.{key}"
        headings[key] = None
    names = dict(zip(places, headings, strict=True))
    for task in tasks:
        parts = {"": task, DATA: task[DATA], CHOICES: {name: _label(task, name, is_set[name]) for name in is_set}}
        yield {name: parts[part][key] for (part, key), name in names.items() if key in parts[part]}
    table.layout.shape = LABEL_STUDIO
    has_votes = any(len(_votes(task, "", False)) > 1 for task in tasks)
    column_of = {name: column for column, name in enumerate(table.columns)}
    for (part, key), name in names.items():
        column = column_of[plain_cell(name)]
        table.layout.column(column).part, table.layout.column(column).heading = part, plain_cell(key)
        if part == CHOICES:
            table.hints.labels += (column,)
            if has_votes:
                table.hints.votes[column] = [plain_cell(_votes(task, key, is_set[key])) for task in tasks]


def nested(cells: Json, columns: Sequence[str], layout: Layout) -> Json:
    """A flat row as a task again. A column that was added since is part of its data."""
    task: Json = {}
    parts: dict[str, Json] = {"": task, DATA: {}, CHOICES: {}}
    for column, name in enumerate(columns):
        style = layout.column(column)
        if name in cells:
            parts[style.part or ("" if style.heading else DATA)][style.heading or name] = cells[name]
    task[DATA] = parts[DATA]
    labels = parts[CHOICES]
    if any(_as_set(label) != _as_set(_label(task, name, isinstance(label, list))) for name, label in labels.items()):
        _correct(task, labels)
    return task


def _as_set(label: Cell) -> set[str]:
    return set(map(cell_text, label if isinstance(label, list) else [label])) - {""}


def _correct(task: Json, labels: Json) -> None:
    """A lone annotation is corrected. Several are people's votes, which stay, beside a new ground truth."""
    task["annotations"] = deepcopy(_objects(task.get("annotations")))
    annotations = _annotations(task)
    examples = {result.get("from_name"): result for annotation in annotations for result in _results(annotation)}
    truths = [annotation for annotation in annotations if annotation.get("ground_truth")]
    if len(annotations) == 1 or (truths and "completed_by" not in truths[-1]):
        corrected = (truths or annotations)[-1]
    else:
        for truth in truths:
            truth["ground_truth"] = False
        task["annotations"].append(corrected := {"ground_truth": True} if annotations else {})
    results = _objects(corrected.get("result"))
    own = {result.get("from_name"): result for result in _results(corrected)}
    for name, label in labels.items():
        choices = list(map(cell_text, label if isinstance(label, list) else [] if label is None else [label]))
        if name in own:
            own[name]["value"][CHOICES] = choices
        elif choices:
            to_name = examples.get(name, {}).get("to_name", "text")
            results.append({"from_name": name, "to_name": to_name, "type": CHOICES, "value": {CHOICES: choices}})
    corrected["result"] = results
