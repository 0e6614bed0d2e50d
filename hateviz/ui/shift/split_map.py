"""A map of two splits, where a lasso lists the rows."""

import numpy as np

from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.ui.components import charts, markup, row_list, screen
from hateviz.ui.components.markup import SOURCE_COLOUR, TARGET_COLOUR
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.scope import Scope


def _groups(scope: Scope, name: str, rows: list[int], by: str, colour: str) -> list[tuple[str, str, np.ndarray]]:
    labels = scope.labels[rows]
    if by == "label":
        return [
            (f"{name}, {scope.task.title(label)}", markup.colour(label), labels == label)
            for label in np.unique(labels).tolist()
        ]
    if by == "error" and scope.has_predictions:
        wrong = (labels >= 0) & (labels != scope.predictions.predicted[rows])
        return [(f"{name}, right", markup.GREY, ~wrong), (f"{name}, wrong", markup.ERROR_COLOUR, wrong)]
    return [(name, colour, np.ones(len(rows), dtype=bool))]


def text_map(pair: Pair, found: Diagnosis) -> None:
    with screen.working("map") as progress:
        laid = shift.text_map(pair, progress)
    by = address.select(
        "Colour by", "colour", ["split", "label", *(["error"] if pair.target.has_predictions else [])], width=160
    )
    points, traces = np.array(laid.points).reshape(-1, 2), []
    sides = (
        (pair.source, found.source, laid.source_rows, SOURCE_COLOUR, "circle-open"),
        (pair.target, found.target, laid.target_rows, TARGET_COLOUR, "diamond"),
    )
    for side, (scope, name, rows, colour, symbol) in enumerate(sides):
        own = points[side * len(laid.source_rows) :][: len(rows)]
        for title, fill, chosen in _groups(scope, name, rows, by, colour):
            marks = {"color": fill, "size": 5, "symbol": "x" if title.endswith(", wrong") else symbol, "opacity": 0.75}
            where = [[side, row] for row in np.array(rows)[chosen].tolist()]
            traces.append(
                charts.line(
                    title,
                    own[chosen, 0].tolist(),
                    own[chosen, 1].tolist(),
                    fill,
                    mode="markers",
                    marker=marks,
                    customdata=where,
                    hoverinfo="name",
                )
            )
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    title = f"{len(points):,} random texts, similar ones together. Draw around some to read them"
    event = charts.draw(
        "map",
        title,
        "First t-SNE direction (no unit)",
        "Second t-SNE direction",
        traces,
        520,
        {"x": bare, "y": bare},
        {"dragmode": "lasso"},
        on_select="rerun",
        selection_mode=("lasso", "points"),
    )
    picked = [
        list(point["customdata"].values()) if isinstance(point["customdata"], dict) else point["customdata"]
        for point in event["selection"]["points"]
    ]
    for side, (scope, name, *_) in enumerate(sides):
        inside = np.isin(np.arange(len(scope.data)), [row for own, row in picked if own == side])
        if inside.any():
            row_list.paged(scope, inside, f"Picked on the map in {name}", {"split": scope.split}, name=f"page{side}")
