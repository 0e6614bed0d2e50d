"""Signs that a term predicts its class because of what it means, as an insult does.

Each sign is a number from 0, for none, to 1. Only `Meaning.evaluative` needs English.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from hateviz.analysis.probes import Probe, folds_by_key
from hateviz.analysis.shortcuts.cues import HASHTAG, NAME, TERM_KINDS, WORD, Cues
from hateviz.features.word_vectors import default_vectors, unit_rows
from hateviz.schema import Floats, Ints
from hateviz.text.steps import token_texts

_FOLDS = 4
_RELATIVES, _RELATED = 8, 0.3
_CLEAR_LIFT = 0.25
"""Related words that close this much of the gap between the class's share and 100% leave no doubt."""
_STRONG_VALENCE = 1.5


class Meaning:
    def __init__(self, cues: Cues, labels: Ints, classes: int, is_english: bool) -> None:
        self._cues, self._labels, self._classes = cues, labels, classes
        self._valence: dict[str, float] = SentimentIntensityAnalyzer().lexicon if is_english else {}
        self._words = np.flatnonzero([cue.kind in (WORD, NAME) and cue.term[0] != "@" for cue in cues.each])

    def _rows(self, cue: int) -> Ints:
        matrix = self._cues.matrix
        rows: Ints = matrix.indices[matrix.indptr[cue] : matrix.indptr[cue + 1]]
        return rows

    @cached_property
    def _probe(self) -> tuple[Ints, Floats, Floats]:
        """Each row's fold, each fold's weights as cues by classes, and each row's logits from out of fold."""
        is_read = np.flatnonzero([cue.kind in TERM_KINDS and not cue.words for cue in self._cues.each])
        features, labels = self._cues.matrix[:, is_read].tocsr(), self._labels
        fold_of_row, logits = np.zeros(len(labels), dtype=np.int64), np.zeros((len(labels), self._classes))
        weights = np.zeros((_FOLDS, len(self._cues.each), self._classes))
        for fold, left_out in enumerate(folds_by_key(np.arange(len(labels)), _FOLDS, seed=0)):
            weights[fold, is_read] = Probe(features[~left_out], labels[~left_out], self._classes, c=0.3).weights
            fold_of_row[left_out], logits[left_out] = fold, features[left_out] @ weights[fold, is_read]
        return fold_of_row, weights, logits

    def decisive(self, cue: int, label: int) -> float:
        """How much less its rows of the class look like the class, once it is deleted, than the class's other rows.

        A bystander stands in texts that had their label anyway. A cause explains texts that nothing else would.
        """
        fold_of_row, weights, logits = self._probe
        in_class, has_cue = self._labels == label, np.zeros(len(self._labels), dtype=bool)
        has_cue[self._rows(cue)] = True
        own, others, outside = in_class & has_cue, in_class & ~has_cue, ~in_class & ~has_cue
        if min(own.sum(), outside.sum()) < 2:
            return 0.0
        parts = list(self._cues.each[cue].words or [cue])
        rest = logits[own, label] - weights[:, parts, label].sum(axis=1)[fold_of_row[own]]
        if others.sum() < 2:  # the cue is the whole class, so ask only whether anything else tells it apart
            return float(np.median(rest) - logits[outside, label].mean() < logits[outside, label].std())
        usual, margin = logits[others, label].mean(), logits[others, label].std() / np.sqrt(own.sum())
        gap = usual - logits[outside, label].mean()
        return float(np.clip(2 * (usual - rest.mean() - margin) / gap, 0, 1)) if gap > 0 else 0.0

    @cached_property
    def _vectors(self) -> Floats:
        return _vectors([self._cues.each[word].term for word in self._words])

    def related(self, cue: int, label: int) -> tuple[float, list[str]]:
        """How far words of like meaning or spelling predict the class too, in rows that lack the cue; and which do."""
        if not len(self._words):
            return 0.0, []
        likeness = self._vectors @ _vectors([self._cues.each[cue].term])[0]
        in_class, own = self._labels == label, self._rows(cue)
        share, lifts, weights, agreeing = in_class.mean(), [0.0], [0.1], []
        for at in np.argsort(-likeness)[: _RELATIVES + 1]:
            rows = np.setdiff1d(self._rows(word := self._words[at]), own, assume_unique=True)
            if likeness[at] > _RELATED and len(rows):
                lifts.append((in_class[rows].sum() - share * len(rows)) / (len(rows) + 3) / (1 - share))
                weights.append(likeness[at] ** 2 * len(rows) / (len(rows) + 5))
                agreeing += [self._cues.each[word].term] * bool(lifts[-1] > _CLEAR_LIFT)
        return float(np.clip(np.average(lifts, weights=weights) / _CLEAR_LIFT, 0, 1)), agreeing

    @cached_property
    def _tone_of_class(self) -> Floats:
        """Which classes are hostile is read from the data, so their names need mean nothing."""
        valences = [self._valence.get(self._cues.each[word].term.lower(), 0.0) for word in self._words]
        of_row = self._cues.matrix[:, self._words] @ np.array(valences)
        counts = np.bincount(self._labels, minlength=self._classes)
        tones: Floats = np.sign(np.bincount(self._labels, of_row - of_row.mean(), self._classes)) * (counts > 0)
        return tones

    def evaluative(self, cue: int, label: int) -> float:
        """Whether a general sentiment lexicon finds it abusive or warm, whichever the class's texts are."""
        term, kind = self._cues.each[cue].term, self._cues.each[cue].kind
        words = token_texts(term, ("split_hashtags", "lower")) if kind == HASHTAG else term.lower().split()
        strongest = max(self._tone_of_class[label] * self._valence.get(word, 0.0) for word in words)
        return float(strongest >= _STRONG_VALENCE)


def _vectors(words: Sequence[str]) -> Floats:
    return unit_rows(default_vectors().lookup([word.lower() for word in words]))
