"""The model card that travels with an exported checkpoint."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hateviz.formats.datasets.catalogue import CATALOGUE
from hateviz.schema import TRAIN
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Run
from hateviz.workspace.fairness import documents
from hateviz.workspace.runs import ignored_terms
from hateviz.workspace.runs.fingerprints import fingerprints
from hateviz.workspace.runs.retraining import how_adapted
from hateviz.workspace.runs.staleness import out_of_date
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import estimation
from hateviz.workspace.scores.evaluation import scores


def _plain(text: str) -> str:
    """Names stay text in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|!#])", r"\\\1", " ".join(text.split()))


def _described(data: Dataset) -> str:
    """A fetched dataset's terms are today's, whenever it was fetched."""
    entry = CATALOGUE.get(data.name)
    about = f"{entry.title}. {entry.credit}" if entry and data.about.startswith(entry.title) else data.about
    return f"{_plain(data.name)}. {_plain(about)}".strip()


def _terms(scope: Scope) -> list[str]:
    """A run that was applied or added learned from other data than it is scored on."""
    runs = {run.name: run for run in scope.storage.runs()}
    origin: Run | None = scope.require_run()
    while origin and not origin.provenance.trained_here:
        parent = runs.get(origin.provenance.parent or "")
        origin = parent if parent and parent.id < origin.id else None
    lines = [f"Dataset: {_described(scope.data)}"]
    if origin is None:
        return [*lines, "The model was trained elsewhere. Its own terms, and those of its training data, apply to it."]
    if origin.dataset != scope.data.name:
        lines.append(f"The model was trained on another: {_described(scope.storage.dataset(origin.dataset))}")
    return [
        *lines,
        "The weights derive from that data, so its terms apply to them. They are not the licence of hateviz's code.",
    ]


def _fairness(scope: Scope) -> Iterator[str]:
    """Of each task that is not nested, on the usual split or else on another that the run is scored on."""
    for each in (replace(scope, task=task) for task in scope.data.tasks if task.parent is None):
        if splits := [score.split for score in scores(each)]:
            split = min(splits, key=lambda name: (name != scope.split, name == TRAIN))
            section = documents.section(each.at(split))
            rows = ["| " + " | ".join(map(_plain, cells)) + " |" for cells in section.table]
            yield from (f"Task {_plain(each.task.name)}, on {_plain(split)}. {_plain(section.summary)}", "")
            if rows:
                yield from (rows[0], "|---" * len(section.table[0]) + "|", *rows[1:], "")
            if section.notes:
                yield from (_plain(section.notes), "")


def model_card(scope: Scope) -> str:
    run, data = scope.require_run(), scope.data
    table = [
        f"| {_plain(task.name)} | {_plain(score.split)} | {score.current.n:,} | {score.current.macro_f1:.3f} "
        f"| {_plain(score.caveat)} |"
        for task in data.tasks
        for score in scores(Scope(scope.storage, data, task, scope.split, run))
    ]
    scopes = (Scope(scope.storage, data, task, split, run) for task in data.tasks for split in data.splits)
    audited = [
        _plain(" ".join([f"{estimate['task']}:", estimation.in_words(estimate), *estimate["warnings"]]))
        for estimate in filter(None, map(estimation.if_audited, scopes))
    ]
    lines = [
        f"# {_plain(run.name)}",
        "",
        f"A text classifier made with hateviz: recipe `{run.provenance.recipe}`, seed {run.provenance.seed}. "
        + "It learned from the shares of annotators' votes. " * ("soft_labels" in run.provenance.notes)
        + f"{_plain(how_adapted(run))} ".lstrip()
        + f"{_plain(ignored_terms.in_words(ignored_terms.terms_of(run)))} ".lstrip()
        + "`hateviz.json` has every setting.",
        "",
        "```python",
        "import hateviz",
        "",
        'model = hateviz.load_model("path/to/this/folder")',
        'model.predict(["a reply"], context=[["an earlier turn", "the turn before the reply"]])'
        if scope.reads_context
        else 'model.predict(["some text"])',
        "```",
        "",
        "## Data and terms",
        "",
        *_terms(scope),
        "",
        "## Scores",
        "",
        "| Task | Split | Rows | Macro-F1 | Note |",
        "|---|---|---|---|---|",
        *table,
        *(line for sentence in audited for line in ("", sentence)),
        *(["", _plain(news)] if (news := out_of_date(scope.storage, data, run)) else []),
        "",
        fingerprints(scope.storage, data, run).sentence,
        "",
        "## Fairness",
        "",
        *(list(_fairness(scope)) or ["Fairness was not measured: the run has no score on labelled rows.", ""]),
        "## Intended use",
        "",
        "For research, and for finding errors in models and labels. It is not fit to judge people or to moderate",
        "without a person: such models lean on words for groups, and fail on texts unlike their training data.",
    ]
    return "\n".join(lines) + "\n"
