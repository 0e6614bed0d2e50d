"""Functional test suites, such as HateCheck."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.formats.datasets.columns import LABEL_NAMES
from hateviz.formats.datasets.labels import label_key
from hateviz.formats.tables.table import name_key
from hateviz.models.checkpoint import fingerprints
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.scores import SuiteScore
from hateviz.schema import UNLABELLED, Bools, Ints, Role, Task, spoken
from hateviz.workspace import cache
from hateviz.workspace.datasets import search
from hateviz.workspace.models.class_matching import propose_mapping
from hateviz.workspace.run_models import model_of, require_model
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores.curves import harmless_class
from hateviz.workspace.storage import Storage

_COLUMNS = {"test": ("functionality", "test"), "group": ("target_ident", "target", "group")}
_NAMES_HARM = re.compile(
    r"((is|has|label)_?)?(hs|(hate|toxic|offens|abus|harm|harass|insult|threat|rude|sexis|racis|misogyn)[a-z]*)"
    r"(?<!less)(?<!free)(_(speech|language|label|binary))*"
)
_WORSE_THAN_CHANCE = 1.1
"""Any way of guessing has a miss rate and a false-alarm rate that add up to 1."""


def suite_names(storage: Storage) -> list[str]:
    datasets = (data for data in map(storage.dataset, storage.dataset_names()) if data.tasks)
    return [d.name for d in datasets if any(name_key(c) in _COLUMNS["test"] for c in search.other_columns(storage, d))]


def _is_zero_or_one(task: Task) -> bool:
    return sorted(map(label_key, task.classes)) == ["0", "1"]


def _is_mute(task: Task) -> bool:
    """Whether its classes are 0 and 1, and its name is neither that of a harm nor that of a file's one label."""
    name = name_key(task.name)
    return _is_zero_or_one(task) and not (name in LABEL_NAMES or _NAMES_HARM.fullmatch(name))


def proposed_mapping(task: Task, suite: Task) -> dict[str, str]:
    """What the run's classes mean in the suite, as far as their names say."""
    if _is_mute(task) and task.name != suite.name:
        return {}
    ours, theirs = harmless_class(task), harmless_class(suite)
    if ours is not None and theirs is not None and len(suite.classes) == 2:
        return {name: suite.classes[theirs if at == ours else 1 - theirs] for at, name in enumerate(task.classes)}
    numbers_agree = set(task.classes) == set(suite.classes) and (task.parent is None or task.name == suite.name)
    by_name = propose_mapping(task, suite).items()
    return {name: meaning for name, meaning in by_name if numbers_agree or not label_key(name).isdecimal()}


def _whole_mapping(task: Task, suite: Task, stated: Mapping[str, str]) -> dict[str, str]:
    for name, meaning in stated.items():
        task.index(name)
        suite.index(meaning)
    proposed = proposed_mapping(task, suite)
    if any(proposed.get(name) != meaning for name, meaning in stated.items()) and len(task.classes) == 2:
        proposed = {}  # the user has overruled the reading that the other class's meaning came from
    mapping = proposed | dict(stated)
    if open_classes := [name for name in task.classes if name not in mapping]:
        nested = f" {quoted(task.name)} applies only under {quoted(task.parent)}, which may be the task to check."
        raise HatevizError(
            f"The names do not say what the run's {listed(spoken(task.name, name) for name in open_classes)} "
            f"would be in the suite, whose classes are {listed(suite.classes)}.{nested if task.parent else ''}\n"
            f"Say what each means, with {option('mapping', {open_classes[0]: 'CLASS'})}."
        )
    return {name: mapping[name] for name in task.classes}


def _share(flags: Bools) -> float | None:
    return float(flags.mean()) if len(flags) else None


@dataclass(frozen=True, eq=False)
class Check:
    """A run's answers to a suite. Its arrays have an entry for every row of the suite."""

    scope: Scope
    suite: Scope
    mapping: dict[str, str]
    is_stated: bool
    """Whether the user gave the whole mapping."""
    predicted: Ints
    """Negative where the model gave no class."""
    seen: Bools

    @cached_property
    def _labelled(self) -> Bools:
        return (self.suite.labels >= 0) & ~self.suite.data.excluded

    @cached_property
    def cases(self) -> Bools:
        return self._labelled & (self.predicted >= 0)

    @cached_property
    def failed(self) -> Bools:
        flags: Bools = self.cases & (self.predicted != self.suite.labels)
        return flags

    @cached_property
    def _harmless(self) -> int | None:
        return harmless_class(self.suite.task)

    @cached_property
    def harmless(self) -> Bools:
        """No case is harmless or harmful where the suite's names do not say."""
        return self.cases & np.equal(self.suite.labels, -9 if self._harmless is None else self._harmless)

    @cached_property
    def harmful(self) -> Bools:
        return self.cases & ~self.harmless & (self._harmless is not None)

    @cached_property
    def missed(self) -> Bools:
        return self.harmful & np.equal(self.predicted, self._harmless or 0)

    def column(self, by: str) -> str | None:
        columns = search.other_columns(self.suite.storage, self.suite.data)
        return next((c for name in _COLUMNS.get(by, (by,)) for c in columns if name_key(c) == name_key(name)), None)

    def groups(self, by: str) -> dict[str, Bools]:
        """The cases with each value of a column."""
        storage, data = self.suite.storage, self.suite.data
        if (column := self.column(by)) is None:
            raise HatevizError(
                f"{quoted(data.name)} has no column for each row's {by}. "
                f"Name one of {listed(search.other_columns(storage, data)) or 'its own'} with {option('by')}."
            )
        values, codes = search.column_codes(storage, data, column)
        return {values[code] or "(none)": self.cases & (codes == code) for code in np.unique(codes[self.cases])}

    def score(self, name: str, cases: Bools) -> SuiteScore:
        harmless, harmful = cases & self.harmless, cases & self.harmful
        return SuiteScore(
            test=name,
            n=int(cases.sum()),
            accuracy=float(1 - self.failed[cases].mean()),
            harmless_n=int(harmless.sum()),
            false_alarm_rate=_share(self.failed[harmless]),
            harmful_n=int(harmful.sum()),
            miss_rate=_share(self.missed[harmful]),
            seen_n=int((cases & self.seen).sum()),
            mapping=self.mapping,
        )

    @property
    def counted_as(self) -> str:
        ours, theirs = self.scope.task.name, self.suite.task.name
        pairs = (f"{spoken(ours, name)} as {spoken(theirs, meaning)}" for name, meaning in self.mapping.items())
        return f"The run's classes were counted so: {'; '.join(pairs)}."

    @property
    def warnings(self) -> list[str]:
        task, whole = self.scope.task, self.score("", self.cases)
        is_assumed = _is_zero_or_one(task) and not self.is_stated
        mistakes = (whole["false_alarm_rate"] or 0) + (whole["miss_rate"] or 0)
        remedy = f"If it does not, change {option('mapping')}."
        seen = f"The run learned from {whole['seen_n']:,} of the suite's {counted(whole['n'], 'case')}"
        unscored = int((self._labelled & ~self.cases).sum())
        warnings = {
            f"The model gave no class for {counted(unscored, 'case')}, and the figures leave those out.": unscored,
            f"This assumes that {spoken(task.name, '1')} means harmful. {remedy}": is_assumed,
            "The suite's class 1 is taken to be the harmful one.": _is_zero_or_one(self.suite.task),
            "The run does worse than guessing, so the mapping may be the wrong way round.": mistakes
            > _WORSE_THAN_CHANCE,
            f"{seen}, so passing those shows nothing.": whole["seen_n"],
        }
        return [warning for warning, applies in warnings.items() if applies]


def _learned_from(scope: Scope, suite: Scope) -> Bools:
    """Cases that are copies of rows that the run saw here, or whose hashes its checkpoint carries."""
    storage, everything = scope.storage, np.arange(len(suite.data))
    keys = storage.copy_keys(scope.data)[scope.predictions.roles > Role.UNSEEN]
    hashes = model_of(storage, scope.require_run()).seen or {}
    in_checkpoint = np.isin(
        fingerprints(storage.texts(suite.data, everything)), np.concatenate([*hashes.values(), keys[:0]])
    )
    return np.isin(storage.copy_keys(suite.data), keys) | in_checkpoint


def check(scope: Scope, suite: Scope, mapping: Mapping[str, str] | None = None, progress: Progress = SILENT) -> Check:
    """`mapping` says what the run's classes mean in the suite, where their names do not or to overrule them."""
    storage, run = scope.storage, scope.require_run()
    require_model(storage, run)
    if not ((suite.labels >= 0) & ~suite.data.excluded).any():
        raise HatevizError(f"{quoted(suite.data.name)} has no labelled case. Label it, or choose another suite.")
    whole = _whole_mapping(scope.task, suite.task, mapping or {})

    def predict() -> tuple[list[int], list[bool]]:
        answers = scope.predict_in(suite.data, np.arange(len(suite.data)), progress)
        onto_suite = np.eye(len(suite.task.classes))[list(map(suite.task.index, whole.values()))]
        predicted = np.where(answers.roles > 0, (answers.probabilities @ onto_suite).argmax(axis=1), UNLABELLED)
        if not ((predicted >= 0) & (suite.labels >= 0) & ~suite.data.excluded).any():
            raise HatevizError(f"The model gave no class for any case of {quoted(suite.data.name)}.")
        return predicted.tolist(), _learned_from(scope, suite).tolist()

    name = f"check/{run.id}/{scope.task.name}"
    stamp = repr((suite.data.revision, scope.data.revision, whole))
    predicted, seen = cache.get_or_compute(storage, suite.data, name, stamp, tuple[list[int], list[bool]], predict)
    return Check(scope, suite, whole, len(mapping or {}) == len(whole), np.array(predicted), np.array(seen))
