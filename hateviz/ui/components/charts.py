"""Plotly charts, each with a title and named axes. Plotly reads tags in its labels, so users' text is escaped."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Any

import streamlit as st

from hateviz.ui.components.markup import GREY


def label(text: str) -> str:
    return escape(text, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def line(
    name: str, x: Sequence[float], y: Sequence[float], colour: str, dash: str = "solid", **more: Any
) -> dict[str, Any]:
    style = {"type": "scatter", "mode": "lines+markers", "line": {"color": colour, "dash": dash}}
    return {"name": label(name), "x": list(x), "y": list(y), **style, **more}


def diagonal() -> dict[str, Any]:
    return line("Perfect", [0, 1], [0, 1], GREY, "dot", mode="lines")


def draw(
    key: str,
    title: str,
    x: str,
    y: str,
    traces: Sequence[dict[str, Any]],
    height: int = 300,
    axes: dict[str, dict[str, Any]] | None = None,
    **selection: Any,
) -> None:
    layout = {
        "title": {"text": label(title), "font": {"size": 14}},
        "xaxis": {"title": {"text": label(x)}, "automargin": True, **(axes or {}).get("x", {})},
        "yaxis": {"title": {"text": label(y)}, "automargin": True, **(axes or {}).get("y", {})},
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "showlegend": len(traces) > 1,
        "dragmode": "lasso" if "lasso" in selection.get("selection_mode", ()) else "zoom",
    }
    figure = {"data": list(traces), "layout": layout}
    st.plotly_chart(figure, key=key, height=height, config={"displayModeBar": False}, **selection)


def clickable(
    key: str, title: str, x: str, y: str, traces: Sequence[dict[str, Any]], height: int, follow: Callable[[Any], None]
) -> None:
    """Shares on both axes. `follow` is given the `customdata` of the point that was clicked."""

    def answer() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            follow(point["customdata"])

    shares = {"range": [-0.02, 1.02], "tickformat": ".1~%"}
    bare = [trace | {"showlegend": False} for trace in traces]
    draw(key, title, x, y, bare, height, {"x": shares, "y": shares}, on_select=answer, selection_mode="points")


def lasso(key: str, title: str, x: str, y: str, traces: Sequence[dict[str, Any]], height: int) -> list[int] | None:
    """A scatter plot without scales. Returns the `customdata` of its selected points, if the selection just changed."""
    bare, changed = {"showticklabels": False, "showgrid": False, "zeroline": False}, f"{key}-changed"

    def note_change() -> None:
        st.session_state[changed] = [point["customdata"] for point in st.session_state[key]["selection"]["points"]]

    draw(
        key,
        title,
        x,
        y,
        traces,
        height,
        {"x": bare, "y": bare},
        on_select=note_change,
        selection_mode=("lasso", "points"),
    )
    picked: list[int] | None = st.session_state.pop(changed, None)
    return picked
