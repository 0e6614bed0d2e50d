"""The Train page's forms for a function, a server or an LLM."""

from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from hateviz.errors import counted, quoted
from hateviz.models.external.function import FUNCTION
from hateviz.ui.components import calls, class_mapping, job_status, markup, run_name, screen
from hateviz.ui.components.markup import h
from hateviz.ui.state import address, session
from hateviz.workspace.connections import permissions
from hateviz.workspace.connections.connection import LLM, LONGEST_POLICY, SERVER, Connection, Target, target_of
from hateviz.workspace.datasets import guidelines
from hateviz.workspace.models import connecting
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.scope import Scope

CONTROLS = {
    "name": "Name",
    "python": "Function",
    "url": "Address",
    "chat": "Base URL",
    "chat_model": "Model",
    "policy": "Policy",
    "key_env": "Key's variable",
    "mapping": "Class names",
    "revision": "Revision",
    "limit": "Sample of",
}
_KINDS = {LLM: "An LLM with a policy", SERVER: "A server", FUNCTION: "A Python function"}
_USUAL_SAMPLE = 200


def _summary(scope: Scope, connection: Connection | None) -> str:
    if connection is None or scope.run is None:
        return "Connect an LLM with a policy, a server or a Python function. Nothing is sent until you say so."
    scored = int((scope.stored.roles[scope.rows] > 0).sum())
    has = f"{quoted(scope.run.name)} has scored {scored:,} of the {counted(len(scope.rows), 'row')} of {scope.split}."
    return has + (" Edit its policy, try that on a sample, and compare." if connection.policy else "")


def _allowed_target(before: Connection) -> Target | None:
    if not (targets := list(permissions.allowed(session.storage()))):
        screen.notice(f"{calls.ONLY_THE_OWNER} They do it with the command hateviz add-model.")
        return None
    index = targets.index(before.target) if before.target in targets else 0
    return st.selectbox("Model", targets, index, format_func=lambda target: target.title, help=calls.ONLY_THE_OWNER)


def _typed_target(kind: str, before: Connection) -> tuple[Target | None, str | None]:
    """Also the variable that holds its key, if one was typed."""
    if kind == FUNCTION:
        hint = "It takes a list of texts, and returns each class's probability. A scikit-learn pipeline will do."
        python = st.text_input(CONTROLS["python"], before.python, placeholder="/path/to/model.py:predict", help=hint)
        return (target_of(python, None, None, None) if python else None), None
    with st.container(horizontal=True):
        if kind == LLM:
            hint = "Any OpenAI-compatible endpoint."
            url = st.text_input(CONTROLS["chat"], before.chat, placeholder="http://localhost:8080/v1", help=hint)
            model = st.text_input(CONTROLS["chat_model"], before.chat_model)
        else:
            hint = 'It answers a POST of `{"texts": [...]}` with `{"scores": [{class: score}, ...]}`.'
            url = st.text_input(CONTROLS["url"], before.url, placeholder="http://localhost:8000/predict", help=hint)
        hint = "The name of the environment variable that holds the key, never the key itself."
        key_env = st.text_input(CONTROLS["key_env"], placeholder="Optional", help=hint, width=170).strip() or None
    if kind == LLM:
        return (target_of(None, None, url, model) if url and model else None), key_env
    return (target_of(None, url, None, None) if url else None), key_env


def _rows(scope: Scope, key: str, usual_limit: int | None) -> dict[str, Any]:
    splits = st.multiselect("Splits", list(scope.data.splits), scope.split, placeholder="All", key=f"{key}-splits")
    hint = "Every run gets the same random sample, so that they can be compared."
    limit = st.number_input(
        CONTROLS["limit"], 1, None, None, placeholder="All rows", help=hint, width=140, key=_preset(key, usual_limit)
    )
    return {"splits": splits, "limit": limit}


def _preset(key: str, limit: int | None) -> str:
    """A number field can be emptied only if its default is None."""
    st.session_state.setdefault(name := f"{key}-limit-{limit}", limit)
    return name


def _offer(scope: Scope, request: connecting.Request, key_env: str | None, label: str, against: str | None) -> None:
    planned, target = connecting.plan(scope, request), request.source if isinstance(request.source, Target) else None

    def start() -> None:
        if target and not session.is_shared():
            calls.allow(target, key_env)
        arguments = {name: value for name, value in asdict(request).items() if name != "source"}
        arguments |= {"dataset": scope.data.name, "task": scope.task.name, "target": target and dict(target)}
        split = request.splits[0] if request.splits and scope.split not in request.splits else scope.split
        then = "compare" if against else "overview", {"run": planned.name, "against": against, "split": split}
        job_status.start("connect", f"Scoring with {planned.name}", arguments, then)

    screen.note(planned.cost)
    screen.action(
        label,
        start,
        controls=CONTROLS,
        ask=planned.cost if planned.to_send else "",
        confirm="Send them",
        disabled=not len(planned.missing),
        type="primary" if target else "secondary",
    )


def _new_run(scope: Scope, connection: Connection | None) -> None:
    """It starts from the run in view. What has not been allowed is not filled in, so that no click allows it unread."""
    before = connection or Connection()
    if before.target not in permissions.allowed(scope.storage):
        before = Connection(policy=before.policy)
    with screen.refusals(CONTROLS):
        if session.is_shared():
            if (target := _allowed_target(before)) is None:
                return
            kind, key_env = target.kind, None
        else:
            kind = address.select(
                "Kind", "kind", list(_KINDS), (connection or Target(chat="-")).kind, format_func=_KINDS.get
            )
            target, key_env = _typed_target(kind, before)
        request = connecting.Request("", target, **_settings(scope, kind, before))
        is_edit = kind == LLM and bool(before.policy)
        stem = scope.run.name if scope.run and is_edit else kind
        with st.container(horizontal=True):
            name = run_name.ask(CONTROLS["name"], next_run_name(scope.storage, stem), "connect-name")
            rows = _rows(scope, "connect", None if kind == FUNCTION else _USUAL_SAMPLE)
        if target and (kind != LLM or request.policy):
            against = stem if is_edit and scope.has_predictions else None
            _offer(
                scope,
                replace(request, name=name, **rows),
                key_env,
                "Try it and compare" if against else "Connect",
                against,
            )
        else:
            st.button("Connect", disabled=True)


def _settings(scope: Scope, kind: str, before: Connection) -> dict[str, Any]:
    hint = (
        "Answers are kept, and never asked for twice. When the model behind the address changes, name a new revision."
    )
    settings: dict[str, Any] = {}
    if kind == LLM:
        settings["policy"] = st.text_area(
            CONTROLS["policy"],
            before.policy or guidelines.guideline(scope),
            height=240,
            max_chars=LONGEST_POLICY,
            placeholder=f"Say what each class of {scope.task.name} means: {', '.join(scope.task.classes)}.",
            help="It is stored with the run. It is also the guideline on Relabel, unless somebody has written another.",
        ).strip()
    with st.expander("More settings", expanded=bool(before.mapping or before.revision)):
        if kind != LLM:
            settings["mapping"] = class_mapping.typed("connect", before.mapping)
        if kind != FUNCTION:
            settings["revision"] = st.text_input(CONTROLS["revision"], before.revision, help=hint).strip()
    return settings


def _this_run(scope: Scope, connection: Connection) -> None:
    run, target = scope.require_run(), connection.target
    screen.show(h("<p>{}</p>", markup.quiet(f"{run.name} calls {target.title}.")))
    if len(refused := connecting.refused_rows(scope)):
        title = f"Rows of {scope.split} for which {run.name} named no class"
        rows = screen.rows_link(counted(len(refused), "row"), scope, title, refused)
        screen.notice(h("It refused or named no class for {}, which scores leave out.", rows), "warn", key="refused")
    if target not in permissions.allowed(scope.storage):
        calls.offer_to_allow(target, "run")
        return
    with screen.refusals(CONTROLS):
        with st.container(horizontal=True):
            request = connecting.Request(run.name, **_rows(scope, "more", None))
        _offer(scope, request, None, "Score more rows", None)
    if not session.is_shared():
        done = f"This workspace may no longer call {target.title}."
        screen.action(
            "Take the permission away", lambda: permissions.revoke(scope.storage, target), done, type="tertiary"
        )


def draw(scope: Scope, connection: Connection | None) -> None:
    """`connection` is that of the run in view."""
    screen.lead(_summary(scope, connection))
    job_status.jobs(
        lambda job: job.kind == "connect" and job.arguments["dataset"] == scope.data.name, controls=CONTROLS
    )
    new, this = st.columns([3, 2], gap="large")
    with new:
        st.subheader("A new run", anchor=False)
        _new_run(scope, connection)
    if connection:
        with this:
            st.subheader("This run", anchor=False)
            _this_run(scope, connection)
