"""Rank cues by risk: how strongly each predicts a class, less the signs that it does so rightly."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import rel_entr
from scipy.stats import false_discovery_control

from hateviz.analysis.probes import one_of_each
from hateviz.analysis.shortcuts import cues as kinds
from hateviz.analysis.shortcuts.cues import FEWEST_ROWS, TERM_KINDS, Cue, Cues, find_cues
from hateviz.analysis.shortcuts.meaning import Meaning
from hateviz.errors import listed
from hateviz.progress import SILENT, Progress
from hateviz.schema import Floats, Ints
from hateviz.text.identity.groups import TermList
from hateviz.text.languages import looks_english

MOST_SHORTCUTS = 60
_RISK_OF_KIND = {
    kinds.IDENTITY: 1.5,
    kinds.HASHTAG: 1.0,
    kinds.NAME: 1.0,
    kinds.LINK: 1.0,
    kinds.EMOJI: 0.7,
    kinds.WORD: 0.5,
    kinds.PHRASE: 0.4,
    kinds.LENGTH: 0.5,
    kinds.STYLE: 0.5,
    kinds.COLUMN: 0.3,
}
"""A plain word may be the hate itself. A model never sees a column, and can only learn what goes with it."""
_LEFT_IF_DECISIVE, _LEFT_IF_RELATED, _LEFT_IF_EVALUATIVE = 0.4, 0.25, 0.15
"""The share of its risk that a term keeps in spite of each sign. No sign is proof, so none is 0."""
_FALSE_DISCOVERIES = 0.05
_LEAST_LIFT = 0.1
_PHRASE_MUST_GAIN = 1.25
_MOST_WEIGHED = 400
_SAME_ROWS = 0.8


@dataclass(frozen=True)
class Shortcut:
    term: str
    kind: str
    label: int
    rate: float
    """The class's share of the rows with the term."""
    usual_rate: float
    """Its share of the other rows."""
    risk: float
    rows: list[int]
    doubts: list[str] = field(default_factory=list)
    """Why it may be no shortcut."""
    comes_with: list[str] = field(default_factory=list)
    """Terms that stand in nearly the same rows."""

    @property
    def is_term(self) -> bool:
        """Whether it can be put into a text, or taken out."""
        return self.kind in TERM_KINDS


def _strengths(cues: Cues, labels: Ints, classes: int) -> tuple[Ints, Floats]:
    """Each cue's class, and how strongly it predicts that. The strength is 0 where chance could explain it."""
    counts, shares = cues.matrix.T @ np.eye(classes)[labels], np.bincount(labels, minlength=classes) / len(labels)
    n = counts.sum(axis=1, keepdims=True)
    rates = counts / np.maximum(n, 1)
    evidence = np.where(rates > shares, n * (rel_entr(rates, shares) + rel_entr(1 - rates, 1 - shares)), 0)
    lifts = (rates - shares) / np.maximum(1 - shares, 1e-9)
    best = (evidence * lifts).argmax(axis=1)
    evidence, lifts = (values[np.arange(len(best)), best] for values in (evidence, lifts))
    is_found = n[:, 0] >= FEWEST_ROWS
    if is_found.any():  # by Chernoff's bound, a p-value is at most exp(-evidence)
        p_values = np.minimum(classes * np.exp(-evidence[is_found]), 1)
        is_found[is_found.copy()] = false_discovery_control(p_values) <= _FALSE_DISCOVERIES
    is_found &= (lifts >= _LEAST_LIFT) | (rates[np.arange(len(best)), best] >= 3 * shares[best])
    for index, cue in enumerate(cues.each):
        if cue.words and evidence[index] < _PHRASE_MUST_GAIN * evidence[list(cue.words)].max():
            is_found[index] = False
    return best, evidence * lifts * is_found


def _names_group(groups: TermList, term: str) -> bool:
    return any(mention.end - mention.start == len(term) for mention in groups.mentions(term))


def _doubts(meaning: Meaning, index: int, cue: Cue, label: int) -> Iterator[tuple[float, float, str]]:
    """Each sign of meaning, what it leaves of the risk at its fullest, and its wording."""
    if cue.kind in (kinds.WORD, kinds.PHRASE, kinds.HASHTAG, kinds.EMOJI):
        yield meaning.decisive(index, label), _LEFT_IF_DECISIVE, "its texts give little other reason for their label"
    if cue.kind in (kinds.WORD, kinds.PHRASE, kinds.HASHTAG):
        yield meaning.evaluative(index, label), _LEFT_IF_EVALUATIVE, "it expresses abuse or approval itself"
    if cue.kind in (kinds.WORD, kinds.PHRASE):
        sign, agreeing = meaning.related(index, label)
        yield sign, _LEFT_IF_RELATED, "related words predict the same" + f", as {listed(agreeing[:2])}" * bool(agreeing)


def _distinct(ranked: Sequence[tuple[Cue, Shortcut]]) -> list[Shortcut]:
    kept: list[tuple[Shortcut, set[int]]] = []
    of_family = Counter[tuple[str, int]]()
    for cue, shortcut in ranked:
        rows = set(shortcut.rows)
        twin = next((one for one, own in kept if len(rows & own) >= _SAME_ROWS * len(rows | own)), None)
        if twin and twin.is_term and cue.kind != kinds.COLUMN:
            twin.comes_with.extend([cue.term] * shortcut.is_term)
        elif len(kept) < MOST_SHORTCUTS and of_family[cue.family, shortcut.label] < 1 + (cue.kind == kinds.COLUMN):
            of_family[cue.family, shortcut.label] += bool(cue.family)
            kept.append((shortcut, rows))
    return [shortcut for shortcut, _ in kept]


def find_shortcuts(
    texts: Sequence[str],
    labels: Ints,
    classes: int,
    copy_keys: Ints,
    columns: Mapping[str, Sequence[str]],
    groups: TermList,
    progress: Progress = SILENT,
) -> list[Shortcut]:
    """The riskiest first. Every row must have a label. Copies of a text count once as evidence."""
    if len(np.unique(labels)) < 2:
        return []
    every = find_cues(texts, columns, progress.between(0, 0.6))
    is_first = one_of_each(copy_keys)
    cues = replace(every, matrix=every.matrix[is_first])
    best, strengths = _strengths(cues, labels[is_first], classes)
    found = {index: cues.each[index] for index in np.flatnonzero(strengths).tolist()}
    for index, cue in found.items():
        if cue.kind in (kinds.WORD, kinds.NAME, kinds.PHRASE) and _names_group(groups, cue.term):
            found[index] = replace(cue, kind=kinds.IDENTITY)
    risks = {index: float(strengths[index]) * _RISK_OF_KIND[cue.kind] for index, cue in found.items()}

    progress(0.6, "Telling shortcuts from meaning")
    meaning = Meaning(cues, labels[is_first], classes, looks_english(texts[:: max(1, len(texts) // 300)], 50))
    ranked = []
    for index in sorted(risks, key=lambda index: -risks[index])[:_MOST_WEIGHED]:
        cue, label, rows = found[index], int(best[index]), np.sort(every.matrix[:, [index]].indices)
        signs = list(_doubts(meaning, index, cue, label))
        risk = risks[index] * float(np.prod([left**sign for sign, left, _ in signs]))
        rates = float((labels[rows] == label).mean()), float((np.delete(labels, rows) == label).mean())
        doubts = [wording for sign, _, wording in signs if sign >= 0.6]
        ranked.append((cue, Shortcut(cue.term, cue.kind, label, *rates, risk, rows.tolist(), doubts)))
    return _distinct(sorted(ranked, key=lambda pair: -pair[1].risk))
