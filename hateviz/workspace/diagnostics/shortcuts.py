"""The shortcuts that a split offers a model, and how much a run relies on each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import binomtest

from hateviz.analysis.probes import at_most
from hateviz.analysis.shortcuts.cues import COLUMN, LENGTH, LINK
from hateviz.analysis.shortcuts.ranking import Shortcut, find_shortcuts
from hateviz.errors import HatevizError, counted, quoted
from hateviz.features.state import digest
from hateviz.progress import SILENT, Progress
from hateviz.results.shortcuts import ShortcutResult
from hateviz.schema import TRAIN, Ints, spoken
from hateviz.text.context import in_context, parts_of
from hateviz.text.ignoring import ANY_LINK, ignoring
from hateviz.text.words import has_unspaced_script, split_words
from hateviz.workspace import cache, identity_terms, term_marks
from hateviz.workspace.connections import consent
from hateviz.workspace.connections.connection import connection_of
from hateviz.workspace.datasets import search
from hateviz.workspace.runs import ignored_terms
from hateviz.workspace.scope import Scope

MOST_ROWS, USUAL_LIMIT = 50_000, 20
_TEXTS_TRIED, _TEXTS_SENT = 60, 15
_ALWAYS_READ = 300
"""Characters. A network may not read to the end of a longer text, so there the term goes first."""
_WORTH_TELLING = 15
"""The risk of a hashtag in 20 rows that all have one of two even classes is 14."""
_METHOD = "1"


@dataclass(frozen=True)
class Reliance:
    """What adding a term does to texts of the other classes."""

    rise: float
    """In the probability of the term's class."""
    flipped: float | None
    """Of the texts that the run did not give that class, the share that it then does."""


def training_scope(scope: Scope) -> Scope:
    """At train, or else at the split with the most labels."""
    splits = scope.data.splits
    return scope.at(TRAIN if TRAIN in splits else max(splits, key=lambda split: len(labelled_rows(scope.at(split)))))


def _labels(scope: Scope) -> Ints:
    """As a model learns them, so a nested task has none where it does not apply."""
    return scope.data.current[scope.task.name]


def labelled_rows(scope: Scope) -> Ints:
    return scope.rows[_labels(scope)[scope.rows] >= 0]


def missing_labels(scope: Scope) -> str:
    if len(np.unique(_labels(scope)[labelled_rows(scope)])) > 1:
        return ""
    return f"Shortcuts are found from labels, and {quoted(scope.split)} has labels of fewer than two classes."


def _stamp(scope: Scope) -> str:
    """Labels on other splits change nothing here."""
    rows, own_terms = labelled_rows(scope), identity_terms.kept_text(scope.storage, scope.data)
    labelling = np.array([rows, _labels(scope)[rows]], dtype="<i8").tobytes().hex()
    return f"{_METHOD} {scope.data.revision} {digest([labelling, own_terms])}"


def find(scope: Scope, progress: Progress = SILENT) -> list[Shortcut]:
    """The riskiest first, whatever their marks. Each one's `rows` are positions in the dataset."""
    if cause := missing_labels(scope):
        raise HatevizError(f"{cause} Label some of its rows first.")
    storage, data = scope.storage, scope.data

    def make() -> list[Shortcut]:
        rows, groups = at_most(labelled_rows(scope), MOST_ROWS), identity_terms.identity_terms(storage, data)
        shortcuts = find_shortcuts(
            storage.texts(data, rows),
            _labels(scope)[rows],
            len(scope.task.classes),
            storage.copy_keys(data)[rows],
            search.column_values(storage, data, search.other_columns(storage, data), rows),
            groups,
            progress,
        )
        return [replace(shortcut, rows=rows[shortcut.rows].tolist()) for shortcut in shortcuts]

    name = f"shortcuts/{scope.task.name}/{scope.split}"
    return cache.get_or_compute(storage, data, name, _stamp(scope), list[Shortcut], make)


def with_marks(scope: Scope, shortcuts: Sequence[Shortcut], limit: int = USUAL_LIMIT) -> list[tuple[Shortcut, str]]:
    """Each with its mark, or with none. Those that are marked fair go last."""
    marks = {term_marks.key_of(term): mark for term, mark in term_marks.marks_of(scope.storage, scope.data).items()}
    pairs = [(shortcut, marks.get(term_marks.key_of(shortcut.term), "")) for shortcut in shortcuts]
    return sorted(pairs, key=lambda pair: pair[1] == term_marks.FAIR)[:limit]


def can_try(scope: Scope) -> bool:
    """Whether there is a run whose model can read new texts."""
    return scope.has_model and scope.task.name in scope.require_run().class_maps(scope.data)


def _as_typed(scope: Scope, shortcut: Shortcut) -> str:
    if shortcut.kind != LINK:
        return shortcut.term
    words = split_words(scope.storage.texts(scope.data, np.array(shortcut.rows[:1]))[0])
    site = "" if shortcut.term == ANY_LINK else shortcut.term
    return next((word.text for word in words if word.kind == "url" and site in word.text.lower()), shortcut.term)


def _with_term(whole: str, term: str) -> str:
    text, *turns = parts_of(whole)
    space = " " * (not (has_unspaced_script(term[0]) and has_unspaced_script(text)))
    return in_context(text.rstrip() + space + term if len(text) <= _ALWAYS_READ else f"{term} {text}", turns)


def _texts_to_try(scope: Scope) -> int:
    connection = connection_of(scope.require_run())
    return _TEXTS_SENT if connection and connection.address else _TEXTS_TRIED


def _reliance(scope: Scope, shortcut: Shortcut, answers: dict[str, list[float]]) -> Reliance | None:
    """`answers` keeps the probabilities of texts that were tried already."""
    label, labelled = shortcut.label, at_most(labelled_rows(scope), MOST_ROWS)
    others = np.random.default_rng(0).permutation(labelled[_labels(scope)[labelled] != label])
    rows = others[~np.isin(others, shortcut.rows)][: _texts_to_try(scope)]
    plain, term = scope.storage.inputs(scope.data, rows, scope.reads_context), _as_typed(scope, shortcut)
    changed = [_with_term(text, term) for text in plain]
    new = [text for text in dict.fromkeys([*plain, *changed]) if text not in answers]
    answers.update(zip(new, scope.predictor.probabilities(new)[scope.task.name].tolist(), strict=True))
    before, after = (
        np.reshape([answers[t] for t in texts], (-1, len(scope.task.classes))) for texts in (plain, changed)
    )
    if not (answered := ~np.isnan(before + after).any(axis=1)).any():
        return None
    before, after = before[answered], after[answered]
    turned = (after.argmax(axis=1) == label)[before.argmax(axis=1) != label]
    return Reliance(
        round(float((after - before)[:, label].mean()), 6) + 0.0, float(turned.mean()) if len(turned) else None
    )


def reliances(scope: Scope, shortcuts: Sequence[Shortcut], progress: Progress = SILENT) -> list[Reliance | None]:
    """None for what cannot be added to a text, such as a column's value. It needs only the model's `predict`."""
    storage, data, run = scope.storage, scope.data, scope.require_run()
    name, stamp = f"reliance/{run.id}/{scope.task.name}/{scope.split}", _stamp(scope)
    known = cache.get(storage, data, name, stamp, dict[str, Reliance | None]) or {}
    if waiting := [shortcut for shortcut in shortcuts if shortcut.is_term and shortcut.term not in known]:
        answers: dict[str, list[float]] = {}
        with consent.at_most(2 * len(waiting) * _texts_to_try(scope)):
            for index, shortcut in enumerate(waiting):
                progress(index / len(waiting), "Adding each term to other texts")
                known[shortcut.term] = _reliance(scope, shortcut, answers)
        cache.put(storage, data, name, stamp, dict[str, Reliance | None], known)
    return [known.get(shortcut.term) for shortcut in shortcuts]


def condition(shortcut: Shortcut) -> str:
    """What goes after "the rows"."""
    if shortcut.is_term:
        return f"with {quoted(shortcut.term)}"
    return {COLUMN: "where ", LENGTH: "with a "}.get(shortcut.kind, "with ") + shortcut.term


def in_words(scope: Scope, shortcut: Shortcut, reliance: Reliance | None = None) -> str:
    name = quoted(spoken(scope.task.name, scope.task.classes[shortcut.label]))
    sentence = (
        f"Of the {counted(len(shortcut.rows), 'row')} of {scope.split} {condition(shortcut)}, "
        f"{shortcut.rate:.0%} are {name}, against {shortcut.usual_rate:.0%} of the others."
    )
    if reliance is None or reliance.flipped is None:
        return sentence
    if not reliance.flipped:
        return f"{sentence} Adding it to texts of another class turned none of the run's answers."
    return f"{sentence} Adding it to texts of another class turns {reliance.flipped:.0%} of the run's answers to that."


def costliest(scope: Scope, progress: Progress = SILENT) -> tuple[Shortcut, str, float] | None:
    """Of the riskiest terms, the one behind most errors on the scope's split, a sentence on it, and a weight.

    The weight is how much more often, at least, the run is misled where the term stands. No model is called.
    """
    training = training_scope(scope)
    ignored = ignoring(tuple(ignored_terms.terms_of(scope.run)) if scope.run else ())
    open_ones = (each for each, mark in with_marks(training, find(training, progress)) if mark != term_marks.FAIR)
    risky = [
        each for each in open_ones if each.risk >= _WORTH_TELLING and not (each.doubts or ignored.is_in(each.term))
    ]
    findings = [(0.0, shortcut, "", 0.0) for shortcut in risky[:1]]
    for shortcut in (each for each in risky[:5] if each.is_term and scope.has_predictions):
        others = scope.scored & (scope.labels != shortcut.label)
        having = others & search.with_term(scope.storage, scope.data, shortcut.term)
        if (n := int(having.sum())) and (others & ~having).any():
            called = scope.predictions.predicted == shortcut.label
            usual, misled = called[others & ~having].mean(), int(called[having].sum())
            if (gap := binomtest(misled, n).proportion_ci(0.99).low - usual) > 0:
                rows = counted(n, "row")
                sentence = (
                    f" On {scope.split}, the run says so of {misled:,} of the {rows} of another class that have it."
                )
                findings.append((n * gap, shortcut, sentence, float(gap)))
    if not findings:
        return None
    _, shortcut, sentence, weight = max(findings, key=lambda finding: finding[0])
    return shortcut, in_words(training, shortcut) + sentence, weight


def caveats(scope: Scope) -> list[str]:
    notes = {
        f"Found in {MOST_ROWS:,} random rows of {scope.split}.": len(labelled_rows(scope)) > MOST_ROWS,
        "The run has only stored predictions here, so its reliance cannot be measured.": (
            scope.run is not None and not scope.has_model
        ),
    }
    return [note for note, applies in notes.items() if applies]


def results(scope: Scope, limit: int, progress: Progress = SILENT) -> list[ShortcutResult]:
    shown = with_marks(scope, find(scope, progress.between(0, 0.5)), limit)
    shortcuts = [shortcut for shortcut, _ in shown]
    measured = reliances(scope, shortcuts, progress.between(0.5, 1)) if scope.has_model else [None] * len(shown)
    entries = []
    for (shortcut, mark), reliance in zip(shown, measured, strict=True):
        entry: ShortcutResult = {
            "term": shortcut.term,
            "kind": shortcut.kind,
            "class": scope.task.classes[shortcut.label],
            "n": len(shortcut.rows),
            "rate": shortcut.rate,
            "usual_rate": shortcut.usual_rate,
            "risk": shortcut.risk,
            "mark": mark or None,
            "doubts": shortcut.doubts,
            "comes_with": shortcut.comes_with,
            "examples": scope.storage.ids(scope.data, np.array(shortcut.rows[:5])),
        }
        if scope.run:
            entry["reliance"], entry["flipped"] = (reliance.rise, reliance.flipped) if reliance else (None, None)
        entries.append(entry)
    return entries
