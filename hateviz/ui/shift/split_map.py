"""A map of two splits, where a lasso lists the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.schema import Bools, Floats, Ints
from hateviz.ui.components import charts, markup, row_list, screen
from hateviz.ui.components.markup import SOURCE_COLOUR, TARGET_COLOUR
from hateviz.ui.state import address
from hateviz.workspace.datasets import row_lists
from hateviz.workspace.diagnostics import shift
from hateviz.workspace.diagnostics.shift import Pair
from hateviz.workspace.scope import Scope

PICKED = ("picked", "picked-target")


def _groups(scope: Scope, rows: Ints, by: str, colour: str) -> list[tuple[str, str, Bools]]:
    """Each group's name, colour and rows."""
    labels = scope.labels[rows]
    if by == "label":
        present = np.unique(labels).tolist()
        return [(f", {scope.task.title(label)}", markup.colour(label), labels == label) for label in present]
    if by == "error" and scope.has_predictions:
        predicted = scope.predictions.predicted[rows]
        known = (labels >= 0) & (predicted >= 0)
        right, wrong = known & (labels == predicted), known & (labels != predicted)
        return [
            (", right", markup.GREY, right),
            (", wrong", markup.ERROR_COLOUR, wrong),
            (", not scored", colour, ~known),
        ]
    return [("", colour, np.ones(len(rows), dtype=bool))]


@dataclass(frozen=True, eq=False)
class _MapSide:
    scope: Scope
    name: str
    rows: Ints
    first_point: int
    colour: str
    symbol: str
    parameter: str
    """Holds the key of the rows that were picked, so that Back and a reload keep them."""

    def picked(self) -> Ints:
        key = address.get(self.parameter)
        return row_lists.load(self.scope.storage, self.scope.data, key).positions if key else self.rows[:0]

    def save_picked(self, points: list[int]) -> str | None:
        rows = self.rows[np.isin(self.first_point + np.arange(len(self.rows)), points)]
        title = f"Picked on the map in {self.name}"
        return row_lists.save(self.scope.storage, self.scope.data, title, rows) if len(rows) else None

    def traces(self, points: Floats, by: str, has_selection: bool) -> Iterator[dict[str, Any]]:
        is_picked = np.isin(self.rows, self.picked())
        for name, fill, chosen in _groups(self.scope, self.rows, by, self.colour):
            if len(numbers := self.first_point + np.flatnonzero(chosen)):
                marks = {"color": fill, "size": 5, "symbol": "x" if name == ", wrong" else self.symbol, "opacity": 0.75}
                style = {"mode": "markers", "marker": marks, "customdata": numbers.tolist(), "hoverinfo": "name"}
                selected = {"selectedpoints": np.flatnonzero(is_picked[chosen]).tolist()} if has_selection else {}
                x, y = points[numbers].T.tolist()
                yield charts.line(self.name + name, x, y, fill) | style | selected


def text_map(pair: Pair, diagnosis: Diagnosis) -> None:
    with screen.working("map") as progress:
        layout = shift.text_map(pair, progress)
    colourings = ["split", "label", "error"] if pair.target.has_predictions else ["split", "label"]
    by = address.select("Colour by", "colour", colourings, width=160)
    points, source, target = (
        np.array(layout.points),
        np.array(layout.source_rows, int),
        np.array(layout.target_rows, int),
    )
    sides = (
        _MapSide(pair.source, diagnosis.source, source, 0, SOURCE_COLOUR, "circle-open", PICKED[0]),
        _MapSide(pair.target, diagnosis.target, target, len(source), TARGET_COLOUR, "diamond", PICKED[1]),
    )
    traces = [trace for side in sides for trace in side.traces(points, by, any(map(address.get, PICKED)))]
    title = f"{len(points):,} random texts, similar ones together. Draw around some to read them"
    x, y = "First t-SNE direction (no unit)", "Second t-SNE direction"
    if (picked := charts.lasso("map", title, x, y, traces, 520)) is not None:
        address.go(None, {side.parameter: side.save_picked(picked) for side in sides} | {"page0": None, "page1": None})
        st.rerun()
    for number, side in enumerate(sides):
        if key := address.get(side.parameter):
            listed, came_from = (
                np.isin(np.arange(len(side.scope.data)), side.picked()),
                {"split": side.scope.split, "rows": key},
            )
            row_list.paged(side.scope, listed, f"Picked on the map in {side.name}", came_from, name=f"page{number}")
