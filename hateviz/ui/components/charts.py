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
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": label(name),
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "dash": dash},
        **more,
    }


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
    layout: dict[str, Any] | None = None,
    **more: Any,
) -> Any:
    whole = {
        "title": {"text": label(title), "font": {"size": 14}},
        "xaxis": {"title": {"text": label(x)}, "automargin": True, **(axes or {}).get("x", {})},
        "yaxis": {"title": {"text": label(y)}, "automargin": True, **(axes or {}).get("y", {})},
        "margin": {"l": 10, "r": 10, "t": 40, "b": 10},
        "showlegend": len(traces) > 1,
        **(layout or {}),
    }
    return st.plotly_chart(
        {"data": list(traces), "layout": whole}, key=key, height=height, config={"displayModeBar": False}, **more
    )
