"""Background jobs on a page: progress, curves, Cancel, and what came of them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from hateviz.naming import named_by
from hateviz.ui.components import charts, markup, screen
from hateviz.ui.components.markup import h, link
from hateviz.ui.state import address, session
from hateviz.ui.state.controls import ControlNaming
from hateviz.workspace.jobs import processes
from hateviz.workspace.jobs.messages import filled_in
from hateviz.workspace.records import DONE, FAILED, RUNNING, Job

_SECONDS_BETWEEN_POLLS = 3
"""Each poll takes time from the training, which has every core."""


def start(kind: str, title: str, arguments: dict[str, Any], then: tuple[str, address.Changes] | None = None) -> None:
    """`then` is where to go when it is done, if this tab is still watching."""
    number = processes.start(session.storage(), kind, title, arguments)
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
            charts.line(name, [p["epoch"] for p in epochs], [p[field] for p in epochs], colour)
            for (name, epochs), colour in zip(series.items(), colours, strict=True)
        ]
        with column:
            charts.draw(f"{key}-{field}", title, "Epoch", title.removesuffix(" on dev"), lines, 230)


def _progress(job: Job) -> None:
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(max(job.fraction, 0.0), 1.0), markup.plain(f"{job.title}. {job.message}"))
            screen.action("Cancel", partial(processes.cancel, session.storage(), job), key=f"cancel-{job.id}")
        if job.curve:
            curves(f"job-{job.id}", job.curve)


def _warnings(job: Job) -> list[str]:
    return list(map(filled_in, job.result.get("warnings", [])))


def _outcome(job: Job) -> None:
    storage, result = session.storage(), job.result or {}
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.state == DONE:
            place = {"dataset": result.get("dataset") or job.arguments.get("dataset"), "run": result.get("run")}
            opened = link("Open it", "overview", place, "hv-link") if place["dataset"] else ""
            screen.notice(
                h("{}: done. {} {}", job.title, " ".join(_warnings(job)), opened),
                "good",
                key=f"job-{job.id}",
            )
        else:
            screen.notice(
                f"{job.title}: {'failed. ' if job.state == FAILED else ''}{filled_in(job.message)}",
                "bad" if job.state == FAILED else "info",
            )
            screen.action("Start again", partial(processes.restart, storage, job), key=f"restart-{job.id}")
        if job.state == FAILED:
            with st.popover("Log"):
                st.code(processes.log(storage, job) or "The log is empty.", language=None)
        screen.action("Dismiss", partial(processes.dismiss, storage, job), key=f"dismiss-{job.id}", type="tertiary")


def trains_on(dataset: str) -> Callable[[Job], bool]:
    return lambda job: job.kind == "train" and job.arguments["dataset"] == dataset


def jobs(
    is_shown: Callable[[Job], bool], keep_finished: bool = True, controls: Mapping[str, str] | None = None
) -> bool:
    """Whether any is still running. `controls` has the labels of the form that starts them."""
    with named_by(ControlNaming(controls or {})):
        return _draw(list(filter(is_shown, processes.recent(session.storage()))), keep_finished)


def _draw(shown: list[Job], keep_finished: bool) -> bool:
    storage = session.storage()
    under_way = {job.id for job in shown if job.state == RUNNING}
    for job in shown:
        if job.state == DONE and (then := st.session_state.get("after-jobs", {}).pop(job.id, None)):
            for warning in _warnings(job):
                session.tell(warning, "warn")
            address.go(*then)
            st.rerun()

    @st.fragment(run_every=_SECONDS_BETWEEN_POLLS)
    def watch() -> None:
        still = [job for job in processes.recent(storage) if job.id in under_way and job.state == RUNNING]
        if len(still) < len(under_way):
            st.rerun()
        for job in still:
            _progress(job)

    with st.container(gap="xsmall"):
        if under_way:
            watch()
        for job in [job for job in shown if job.state != RUNNING][:3]:
            if job.state == FAILED or keep_finished:
                _outcome(job)
    return bool(under_way)
