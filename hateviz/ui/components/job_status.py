"""Background jobs on a page: progress, curves, Cancel, and what came of them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from hateviz.ui.components import charts, markup, screen
from hateviz.ui.components.markup import h, link
from hateviz.ui.state import address, session
from hateviz.workspace.jobs import processes as background
from hateviz.workspace.records import DONE, FAILED, RUNNING, Job

_SECONDS_BETWEEN_LOOKS = 3
"""Each look takes time from the training, which has every core."""


def start(kind: str, title: str, arguments: dict[str, Any], then: tuple[str, address.Changes] | None = None) -> None:
    """`then` is where to go when it is done, if this tab is still watching."""
    number = background.start(session.storage(), kind, title, arguments)
    st.session_state.setdefault("after-jobs", {})[number] = then
    st.rerun()


def curves(key: str, points: list[dict[str, Any]]) -> None:
    series = {
        name: [point for point in points if point["series"] == name]
        for name in dict.fromkeys(point["series"] for point in points)
    }
    for column, (field, title) in zip(
        st.columns(2), {"loss": "Training loss", "dev_macro_f1": "Macro-F1 on dev"}.items(), strict=True
    ):
        colours = [markup.TARGET_COLOUR] if len(series) == 1 else map(markup.colour, range(len(series)))
        lines = [
            charts.line(name, [p["epoch"] for p in own], [p[field] for p in own], colour)
            for (name, own), colour in zip(series.items(), colours, strict=True)
        ]
        with column:
            charts.draw(f"{key}-{field}", title, "Epoch", title.removesuffix(" on dev"), lines, 230)


def _progress(job: Job) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(max(job.fraction, 0.0), 1.0), markup.plain(f"{job.title}. {job.message}"))
            st.button("Cancel", key=f"cancel-{job.id}", on_click=background.cancel, args=(session.storage(), job))
        if job.curve:
            curves(f"job-{job.id}", job.curve)


def _outcome(job: Job) -> None:
    storage, result = session.storage(), job.result or {}
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.state == DONE:
            place = {"dataset": result.get("dataset") or job.arguments.get("dataset"), "run": result.get("run")}
            opened = link("Open it", "overview", place, "hv-link") if place["dataset"] else ""
            screen.notice(
                h("{}: done. {} {}", job.title, " ".join(result.get("warnings", [])), opened),
                "good",
                key=f"job-{job.id}",
            )
        else:
            screen.notice(
                f"{job.title}: {'failed. ' if job.state == FAILED else ''}{job.message}",
                "bad" if job.state == FAILED else "info",
            )
            st.button("Start again", key=f"restart-{job.id}", on_click=background.restart, args=(storage, job))
        if job.state == FAILED:
            with st.popover("Log"):
                st.code(background.log(storage, job) or "The log is empty.", language=None)
        st.button("Dismiss", key=f"dismiss-{job.id}", on_click=background.dismiss, args=(storage, job), type="tertiary")


def jobs(wanted: Callable[[Job], bool], keep_finished: bool = True) -> bool:
    """Whether any is still running."""
    storage = session.storage()
    found = list(filter(wanted, background.recent(storage)))
    under_way = {job.id for job in found if job.state == RUNNING}
    for job in found:
        if job.state == DONE and (then := st.session_state.get("after-jobs", {}).pop(job.id, None)):
            for warning in job.result.get("warnings", []):
                session.tell(warning, "warn")
            address.go(*then)
            st.rerun()

    @st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
    def watch() -> None:
        still = [job for job in background.recent(storage) if job.id in under_way and job.state == RUNNING]
        if len(still) < len(under_way):
            st.rerun()
        for job in still:
            _progress(job)

    with st.container(gap="xsmall"):
        if under_way:
            watch()
        for job in [job for job in found if job.state != RUNNING][:3]:
            if job.state == FAILED or keep_finished:
                _outcome(job)
    return bool(under_way)
