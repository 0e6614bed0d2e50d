"""Plotly charts, each with a title and named axes. Plotly reads tags in its labels, so users' text is escaped."""

from collections.abc import Sequence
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
    lasso: bool = False,
) -> Any:
    layout = {
        "title": {"text": label(title), "font": {"size": 14}},
        "xaxis": {"title": {"text": label(x)}, "automargin": True, **(axes or {}).get("x", {})},
        "yaxis": {"title": {"text": label(y)}, "automargin": True, **(axes or {}).get("y", {})},
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "showlegend": len(traces) > 1,
        "dragmode": "lasso" if lasso else "zoom",
    }
    selection: dict[str, Any] = {"on_select": "rerun", "selection_mode": ("lasso", "points")} if lasso else {}
    figure = {"data": list(traces), "layout": layout}
    return st.plotly_chart(figure, key=key, height=height, config={"displayModeBar": False}, **selection)
