"""A map of two splits, where a lasso lists the rows."""

import numpy as np

from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.schema import Bools, Ints
from hateviz.ui.components import charts, markup, row_list, screen
from hateviz.ui.components.markup import SOURCE_COLOUR, TARGET_COLOUR
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.scope import Scope


def _groups(scope: Scope, rows: Ints, by: str, colour: str) -> list[tuple[str, str, Bools]]:
    """Each group's name, colour and rows."""
    labels = scope.labels[rows]
    if by == "label":
        present = np.unique(labels).tolist()
        return [(f", {scope.task.title(label)}", markup.colour(label), labels == label) for label in present]
    if by == "error" and scope.has_predictions:
        wrong = (labels >= 0) & (labels != scope.predictions.predicted[rows])
        return [(", right", markup.GREY, ~wrong), (", wrong", markup.ERROR_COLOUR, wrong)]
    return [("", colour, np.ones(len(rows), dtype=bool))]


def text_map(pair: Pair, diagnosis: Diagnosis) -> None:
    with screen.working("map") as progress:
        layout = shift.text_map(pair, progress)
    colourings = ["split", "label", "error"] if pair.target.has_predictions else ["split", "label"]
    by = address.select("Colour by", "colour", colourings, width=160)
    points, rows = np.array(layout.points).reshape(-1, 2), np.array(layout.source_rows + layout.target_rows, dtype=int)
    source_points, target_points = np.split(np.arange(len(rows)), [len(layout.source_rows)])
    sides = (
        (pair.source, source_points, SOURCE_COLOUR, "circle-open"),
        (pair.target, target_points, TARGET_COLOUR, "diamond"),
    )
    traces = []
    for scope, on_side, colour, symbol in sides:
        for name, fill, chosen in _groups(scope, rows[on_side], by, colour):
            marks = {"color": fill, "size": 5, "symbol": "x" if name == ", wrong" else symbol, "opacity": 0.75}
            style = {"mode": "markers", "marker": marks, "customdata": on_side[chosen].tolist(), "hoverinfo": "name"}
            x, y = points[on_side[chosen]].T.tolist()
            traces.append(charts.line(pair.name(scope) + name, x, y, fill) | style)
    bare = {"showticklabels": False, "showgrid": False, "zeroline": False}
    title = f"{len(points):,} random texts, similar ones together. Draw around some to read them"
    x_title, y_title = "First t-SNE direction (no unit)", "Second t-SNE direction"
    event = charts.draw("map", title, x_title, y_title, traces, 520, {"x": bare, "y": bare}, lasso=True)
    picked = [point["customdata"] for point in event["selection"]["points"]]
    for side, (scope, on_side, *_) in enumerate(sides):
        if (listed := np.isin(np.arange(len(scope.data)), rows[np.intersect1d(on_side, picked).astype(int)])).any():
            title = f"Picked on the map in {pair.name(scope)}"
            row_list.paged(scope, listed, title, {"split": scope.split}, name=f"page{side}")
