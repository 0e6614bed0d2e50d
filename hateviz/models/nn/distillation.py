"""Learning from a teacher: its probabilities for the training texts, and for altered copies of them.

A teacher that has learned those texts mostly repeats their labels. What else it knows shows on texts that it has not
met, so each text is also cut and changed at random (as by Tang et al. 2019). It is never asked about dev or test.
"""

from collections import Counter
from itertools import accumulate
from random import Random
from weakref import WeakKeyDictionary

import numpy as np

from hateviz.errors import HatevizError
from hateviz.features.device import best_device
from hateviz.features.state import digest
from hateviz.models.nn.cpu import mixed_precision
from hateviz.models.nn.network_model import NetworkModel
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import Examples, Model
from hateviz.progress import Progress
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Floats, Scores, Tasks, find_task
from hateviz.text.words import split_words

_CUT, _DELETED, _REPLACED = 0.5, 0.15, 0.15
"""The share of copies that are only a stretch of their text, and of their words that are deleted or replaced."""
_LABEL_SHARE = 0.5
"""Where a row has a label, it counts for this much beside the teacher."""
_MOST_COPIES, _AT_ONCE = 200_000, 4096

_last_answers: WeakKeyDictionary[Model, tuple[str, Scores]] = WeakKeyDictionary()
"""The copies do not depend on the seed, so that several seeds need ask the teacher only once."""


def altered_copies(texts: list[str], count: int) -> list[str]:
    """A copy of each text in turn, and round again, until there are `count`."""
    random = Random(0)
    by_text = [[word.text for word in split_words(text)] for text in texts[:count]]
    frequencies = Counter(word for words in by_text for word in words)
    # Rare words are drawn more often than they occur: the labels say least about them.
    pool, weights = list(frequencies), list(accumulate(n**0.5 for n in frequencies.values()))

    def altered(words: list[str]) -> str:
        if words and random.random() < _CUT:
            length = random.randint(1, len(words))
            words = words[(start := random.randint(0, len(words) - length)) : start + length]
        left = [word for word in words if random.random() >= _DELETED] or words
        return " ".join(
            random.choices(pool, cum_weights=weights)[0] if random.random() < _REPLACED else w for w in left
        )

    return [altered(by_text[index % len(by_text)]) for index in range(count)]


def _answers(teacher: Predictor, texts: list[str], bfloat16: bool, progress: Progress) -> Scores:
    key = digest([repr((teacher.class_maps, bfloat16)), *texts])
    if (last := _last_answers.get(teacher.model)) and last[0] == key:
        return last[1]
    order, parts = np.argsort([len(text) for text in texts], kind="stable"), []
    for start in range(0, len(texts), _AT_ONCE):
        progress(start / len(texts), "Asking the teacher")
        with mixed_precision(best_device(), bfloat16 and isinstance(teacher.model, NetworkModel)):
            parts.append(teacher.probabilities([texts[row] for row in order[start : start + _AT_ONCE]]))
    answers = {task: np.concatenate([part[task] for part in parts])[np.argsort(order)] for task in parts[0]}
    if not all(np.isfinite(probabilities).all() for probabilities in answers.values()):
        raise HatevizError("The teacher gave some texts no probabilities. Choose another teacher.")
    _last_answers[teacher.model] = key, answers
    return answers


def _where_it_applies(tasks: Tasks, name: str, answers: Scores) -> Floats:
    """A nested task's probabilities assume that it applies. Each text counts by how likely the teacher finds that."""
    task = find_task(tasks, name)
    if task.parent is None:
        return answers[name]
    if task.parent not in answers:
        return 0 * answers[name]
    allowing = list(task.applies_under)
    weighed: Floats = answers[name] * _where_it_applies(tasks, task.parent, answers)[:, allowing].sum(1, keepdims=True)
    return weighed


class Lessons:
    """What a teacher says of some training rows. Any part of those rows can then be taught without the others."""

    def __init__(self, teacher: Predictor, train: Examples, copies: int, bfloat16: bool, progress: Progress) -> None:
        self._tasks = teacher.tasks
        originals = list(dict.fromkeys(train.texts))
        self._row_of = {text: row for row, text in enumerate(originals)}
        self._texts = originals + altered_copies(originals, min(copies * len(originals), _MOST_COPIES))
        self._answers = _answers(teacher, self._texts, bfloat16, progress)

    def added_to(self, train: Examples) -> Examples:
        """The rows with the teacher's say beside their labels, then their copies with the teacher's say alone."""
        rows = np.array([self._row_of[text] for text in train.texts], dtype=np.int64)
        later = np.arange(len(self._row_of), len(self._texts))
        copies = later[np.isin(later % len(self._row_of), rows)]
        shares = {}
        for name, labels in train.labels.items():
            classes = np.arange(len(find_task(self._tasks, name).classes))
            own = train.shares.get(name, (labels[:, None] == classes).astype(np.float64))
            of_copies: Floats = np.zeros((len(copies), len(classes)))
            if name in self._answers:
                taught = _where_it_applies(self._tasks, name, self._answers)
                mixed = _LABEL_SHARE * own + (1 - _LABEL_SHARE) * self._answers[name][rows]
                unlabelled = taught[rows] * (labels != NOT_APPLICABLE)[:, None]
                own, of_copies = np.where(own.any(1, keepdims=True), mixed, unlabelled), taught[copies]
            shares[name] = np.vstack([own, of_copies])
        blank = np.full(len(copies), UNLABELLED)
        labels_then_blanks = {name: np.concatenate([labels, blank]) for name, labels in train.labels.items()}
        return Examples(train.texts + [self._texts[row] for row in copies], labels_then_blanks, shares)
