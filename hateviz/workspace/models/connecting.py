"""Runs of a function, a server or an LLM, which score only the rows that they are asked to."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import SPLIT_NAMES, split_name
from hateviz.formats.datasets.dataset import ImportOptions
from hateviz.formats.tables.table import Table
from hateviz.models.external.answers import Answer
from hateviz.models.predictor import identity_class_maps
from hateviz.naming import operation, option
from hateviz.progress import SILENT
from hateviz.results.connections import Allowed, ConnectedRun
from hateviz.schema import TEST, UNLABELLED, Ints, Role
from hateviz.store import runs
from hateviz.store.runs import Predictions, Provenance, Run
from hateviz.workspace.connections import consent, kept_answers, permissions
from hateviz.workspace.connections.connection import LLM, Connection, Target, connect, connection_of, is_connected
from hateviz.workspace.connections.models import Function, Remote, connected_model, remote
from hateviz.workspace.datasets import deleting, guidelines, importing
from hateviz.workspace.predictions import add_rows, blank_predictions, predict_missing, put_scores
from hateviz.workspace.run_models import RunModel, model_of, predictor_of, require_model
from hateviz.workspace.runs.registry import free_run_name, register, reserved_name
from hateviz.workspace.scope import Scope, open_scope
from hateviz.workspace.storage import Storage, checked_name


@dataclass(frozen=True)
class Request:
    name: str
    source: Target | object | None = None
    """A target, a function in memory, or None for the model of the run `name`."""
    policy: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    revision: str = ""
    splits: Sequence[str] = ()
    limit: int | None = None


@dataclass(frozen=True, eq=False)
class Plan:
    """What connecting would do. Making one calls nothing."""

    scope: Scope
    """Its run is the one that gains rows, if that exists already."""
    name: str
    rows: Ints
    new_model: Function | Remote | None

    @cached_property
    def missing(self) -> Ints:
        return self.rows[self.scope.stored.roles[self.rows] == Role.MISSING] if self.scope.run else self.rows

    @cached_property
    def texts(self) -> list[str]:
        return self.scope.storage.texts(self.scope.data, self.missing)

    @cached_property
    def remote(self) -> Remote | None:
        return remote(self.new_model or self.scope.predictor.model)

    @cached_property
    def to_send(self) -> int:
        return len({*self.texts} - self.remote.kept(self.texts).keys()) if self.remote else 0

    @property
    def connection(self) -> Connection:
        return self.new_model.connection if self.new_model else connection_of(self.scope.require_run()) or Connection()

    @property
    def cost(self) -> str:
        """How many texts go where."""
        if not (calls := self.to_send if self.remote else len(self.missing)):
            return "Every one of these rows has been answered, so nothing is called."
        return consent.cost(self.connection.target, calls)


def _chosen_rows(scope: Scope, splits: Sequence[str], limit: int | None, is_remote: bool) -> Ints:
    """A limit takes a random sample, labelled rows first. It is the same for every run, so that they compare."""
    data = scope.data
    chosen = np.logical_or.reduce([data.in_split(split_name(split)) for split in splits or data.splits])
    rows = np.flatnonzero(chosen & ~data.excluded if is_remote or limit else chosen)
    if not len(rows):
        raise HatevizError(f"Every row of {listed(splits or data.splits)} is excluded. Choose another split.")
    if limit is None:
        return rows
    if limit < 1:
        raise HatevizError(f"{option('limit')} cannot be {limit}. Give 1 or more, or leave it out.")
    labels, chance = scope.labels[rows], np.random.default_rng(0).random(len(data))[rows]
    return np.sort(rows[np.lexsort((chance, labels < UNLABELLED, labels < 0))[:limit]])


def _run_to_extend(scope: Scope, name: str, connection: Connection | None) -> Run | None:
    """The run of that name, if it is this very model. With no model given, the name alone says which."""
    run = next((run for run in scope.storage.runs(scope.data.name) if run.name == name and is_connected(run)), None)
    if run and (connection is None or (connection == connection_of(run) and not run.provenance.parent)):
        require_model(scope.storage, run)
        return run
    return None


def plan(scope: Scope, request: Request) -> Plan:
    storage, data, name, source = scope.storage, scope.data, checked_name("run", request.name), request.source
    scope, target = replace(scope, run=None), source if isinstance(source, Target) else Target()
    splits, limit = request.splits, request.limit
    if len(scope.task.classes) < 2:
        raise HatevizError(f"{quoted(scope.task.name)} has fewer than two classes. Add the others first.")
    policy = guidelines.guideline(scope) if request.policy is None and target.kind == LLM else request.policy
    connection = connect(target, scope.task.name, policy, request.mapping, request.revision)
    if run := _run_to_extend(scope, name, None if source is None else connection):
        task = scope.task if scope.task.name in (answered := run.class_maps(data)) else None
        scope = replace(scope, run=run, task=task or data.stored(next(iter(answered))).task)
        return Plan(scope, name, _chosen_rows(scope, splits, limit, bool(remote(scope.predictor.model))), None)
    if source is None:
        ways = f"{option('python')}, {option('url')} or {option('chat')}"
        raise HatevizError(f"{quoted(data.name)} has no connected run {quoted(name)}. Name the model with {ways}.")
    model: Function | Remote
    if source is target:
        model = connected_model(storage, data, connection, data.tasks)
    else:
        model = Function(storage, data, connection, data.tasks)
        model.given = source
    return Plan(scope, free_run_name(storage, name), _chosen_rows(scope, splits, limit, bool(target.address)), model)


def carry_out(planned: Plan) -> ConnectedRun:
    """Inside `consent.asking`, and only if the user has allowed the model."""
    sent, model, rows, warnings = planned.to_send, planned.new_model, planned.rows, []
    with reserved_name(planned.scope.storage, planned.name) if model else nullcontext():
        if planned.remote:  # a text that fails every time must not cost the others their run
            kept, failure = planned.remote.fetch(planned.texts)
            if failure and not kept:
                raise HatevizError(failure)
            warnings = _warnings(planned, [kept.get(text) for text in planned.texts], failure)
            if isinstance(model, Remote):
                kinds = {type(answer.scores) for answer in kept.values()}
                model.has_probabilities = dict in kinds or str not in kinds
            planned = replace(
                planned, rows=planned.missing[[text in kept for text in planned.texts]] if failure else rows
            )
        predictions = _create(planned, model) if model else _extend(planned)
    if model and model.connection.policy and not guidelines.follow_policy(planned.scope, model.connection.policy):
        warnings.append("The guideline on Relabel is another text than this policy, and was left as it is.")
    scored = int((predictions.roles[rows] != Role.MISSING).sum())
    return ConnectedRun(run=planned.name, rows=scored, unscored=len(rows) - scored, sent=sent, warnings=warnings)


def _create(planned: Plan, model: Function | Remote) -> Predictions:
    storage, data, connection = planned.scope.storage, planned.scope.data, model.connection
    scores = model.predict(planned.texts)  # only now does a function show which tasks it answers
    predictions = blank_predictions(data, list(scores))
    predictions.roles[put_scores(predictions, planned.rows, scores)] = Role.UNSEEN
    provenance = Provenance(
        connection.kind,
        connection.settings if connection.target != Target() else {},
        label_version=data.label_version,
        has_probabilities=model.has_probabilities,
        notes={"seen_unknown": True},
    )
    register(storage, data, planned.name, provenance, identity_class_maps(model.tasks), predictions, RunModel(model))
    return predictions


def _extend(planned: Plan) -> Predictions:
    storage, data, run = planned.scope.storage, planned.scope.data, planned.scope.require_run()
    predictor = predictor_of(storage, data, run)
    predictions = planned.scope.stored.copy()
    predict_missing(storage, data, predictor, model_of(storage, run).seen, predictions, rows=planned.missing)
    with storage.editing(data) as (tx, now):
        add_rows(tx, now, run, runs.get_predictions(tx, now, storage.run(run)), data, predictions)
    return predictions


def _warnings(planned: Plan, answers: Sequence[Answer | None], failure: str) -> list[str]:
    scope = planned.scope
    failed, bare = answers.count(None), sum(isinstance(answer.scores, str) for answer in answers if answer)
    silent = [row for row, answer in zip(planned.missing, answers, strict=True) if answer and answer.scores is None]
    examples = listed(scope.storage.ids(scope.data, np.array(silent[:3], dtype=np.int64)))
    reused = len({*planned.texts}) - planned.to_send if planned.new_model else 0
    warnings = {
        f"The model refused or named no class for {counted(len(silent), 'row')}, such as {examples}. "
        "Scores leave those out, which may flatter it.": silent,
        f"{counted(failed, 'row')} got no answer. {failure} Ask again to try only those.": failed,
        f"{counted(bare, 'answer')} came without probabilities, so no threshold can move them.": bare,
        f"{counted(reused, 'answer')} had been kept from before. If the model behind the address has changed since, "
        f"add it anew with {option('revision')}.": reused,
    }
    return [warning for warning, applies in warnings.items() if applies]


def add_model(
    storage: Storage,
    dataset: str | Path | Table,
    task: str | None,
    request: Request,
    key_env: str | None,
    dry_run: bool,
) -> ConnectedRun:
    """For the machine's own user: to name a model is to allow it. A table is first imported under the run's name."""
    if not isinstance(dataset, str):
        return _add_with_table(storage, dataset, task, request, key_env, dry_run)
    planned = plan(open_scope(storage, dataset, task=task), request)
    if dry_run:
        rows, cost = len(planned.rows), planned.cost
        return ConnectedRun(run=planned.name, rows=rows, unscored=0, sent=planned.to_send, warnings=[cost])
    if isinstance(request.source, Target):
        permissions.allow(storage, request.source, key_env)
    elif key_env is not None:
        raise HatevizError(f"{option('key_env')} goes with an address. For a run, change it with {operation('allow')}.")
    return carry_out(planned)


def _add_with_table(
    storage: Storage, table: Path | Table, task: str | None, request: Request, key_env: str | None, dry_run: bool
) -> ConnectedRun:
    if (name := free_run_name(storage, request.name)) in storage.dataset_names():
        raise HatevizError(f"There is already a dataset {quoted(name)}. Give its name, or choose another for the run.")
    options = ImportOptions(TEST if isinstance(table, Table) and table.find(*SPLIT_NAMES) is None else None)
    imported, stays = importing.import_rows(storage, name, table, options, SILENT), False
    try:
        result, stays = add_model(storage, name, task, request, key_env, dry_run), not dry_run
    finally:
        # What an address has answered was paid for, and is kept with the dataset.
        if not (stays or kept_answers.any_for(storage, storage.dataset(name))):
            deleting.delete_dataset(storage, name)
    result["warnings"] += imported["warnings"]
    return result


def target_of_run(run: Run) -> Target:
    if (connection := connection_of(run)) is None:
        raise HatevizError(f"The run {quoted(run.name)} calls no function or address, so there is nothing to allow.")
    return connection.target


def allow_run(storage: Storage, run: Run, key_env: str | None = None, revoke: bool = False) -> Allowed:
    target = target_of_run(run)
    if revoke:
        permissions.revoke(storage, target)
    else:
        permissions.allow(storage, target, key_env)
    return {"run": run.name, "calls": target.title, "allowed": not revoke}


def refused_rows(scope: Scope) -> Ints:
    """The split's rows that the run's address was asked about, and named no class for."""

    def look() -> Ints:
        if (model := remote(scope.predictor.model)) is None:
            return np.arange(0)
        missing = scope.rows[scope.stored.roles[scope.rows] == Role.MISSING]
        answers = model.kept(texts := scope.storage.texts(scope.data, missing))
        return np.extract([text in answers and answers[text].scores is None for text in texts], missing)

    run = scope.require_run()
    return scope.storage.cached("refused", (run.id, run.revision, scope.data.revision, scope.split), look)


def llm_answers(scope: Scope, texts: Sequence[str]) -> dict[str, Answer]:
    """By text, what the run's LLM has said. Nothing is called."""
    is_llm = scope.run is not None and scope.run.provenance.recipe == LLM and scope.run in scope.runs_of_task()
    return model.kept(texts) if is_llm and (model := remote(scope.predictor.model)) else {}
