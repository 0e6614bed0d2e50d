"""All the causes, measured together."""

from dataclasses import dataclass, field

import numpy as np

from hateviz.analysis.probes import cross_fitted
from hateviz.analysis.shift import costs
from hateviz.analysis.shift.leaks import Leaks, find_leaks
from hateviz.analysis.shift.meanings import Flip, FlipGroup, find_flips, group_flips
from hateviz.analysis.shift.shares import ShareChange, estimate_shares, measure_shares
from hateviz.analysis.shift.sides import FEWEST_ROWS, MOST_ROWS, REFERENCE, SOURCE, TARGET, Sample, Side
from hateviz.analysis.shift.texts import TextChange, measure_texts
from hateviz.errors import counted, quoted
from hateviz.progress import SILENT, Progress
from hateviz.schema import Floats, Task, spoken


@dataclass
class Diagnosis:
    source: str
    target: str
    source_n: int
    target_n: int
    task: str
    classes: tuple[str, ...]
    leaks: Leaks
    too_little: str = ""
    """Why some or all of the rest could not be measured."""
    sampled: int | None = None
    """The rows of each split that word statistics come from, if not all."""
    texts: TextChange | None = None
    shares: ShareChange | None = None
    meanings_tested: bool = False
    flips: list[Flip] = field(default_factory=list)
    groups: list[FlipGroup] = field(default_factory=list)
    rows_covered: float = 0.0
    errors_covered: float | None = None
    """The shares of the target's rows, and of the run's errors there, that have a changed term."""
    predicted_shares: list[float] | None = None
    fall: costs.Fall | None = None

    def class_title(self, label: int) -> str:
        return quoted(spoken(self.task, self.classes[label]))


def diagnose(
    source: Side,
    target: Side,
    task: Task,
    reference: Side | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Diagnosis:
    """`reference` is where the run's good score comes from, if not from the source."""
    classes = task.classes
    leaks = find_leaks(source, target, len(classes), progress.between(0, 0.3))
    diagnosis = Diagnosis(source.name, target.name, len(source), len(target), task.name, classes, leaks)
    for side in (source, target):
        if (distinct := len(np.unique(side.keys))) < FEWEST_ROWS:
            texts = counted(distinct, "different text")
            diagnosis.too_little = f"{quoted(side.name)} has {texts}, and {FEWEST_ROWS} are needed"
            return diagnosis
        if side.has_labels and len(np.unique(side.labels[side.labels >= 0])) < 2:
            diagnosis.too_little = f"every labelled row of {quoted(side.name)} has the same class"

    progress(0.3, "Reading the words")
    sample = Sample.of([source, target, *([reference] if reference else [])])
    diagnosis.sampled = MOST_ROWS if max(len(source), len(target)) > MOST_ROWS else None
    progress(0.6, "Telling the splits apart")
    diagnosis.texts, looks_like_target = measure_texts(sample, source.has_labels and target.has_labels, seed)
    if target.predicted is not None and len(not_fitted := target.predicted[target.predicted >= 0]):
        diagnosis.predicted_shares = (np.bincount(not_fitted, minlength=len(classes)) / len(not_fitted)).tolist()
    if source.has_labels and target.has_labels:
        diagnosis.shares = measure_shares(source, target, len(classes))
    if not source.has_labels or diagnosis.too_little:
        return diagnosis

    progress(0.75, "Testing each term")
    known = (sample.side == SOURCE) & (sample.labels >= 0)
    source_labels = np.where(known, sample.labels, -1)
    predictions, _ = cross_fitted(sample.features, source_labels, sample.keys, len(classes), c=3, seed=seed)
    if not target.has_labels:
        on_target = predictions[sample.side == TARGET]
        diagnosis.shares = estimate_shares(sample.labels[known], predictions[known], on_target, diagnosis.texts.changed)
        return diagnosis
    diagnosis.meanings_tested = True
    diagnosis.flips, columns = find_flips(sample, predictions, classes)
    _charge(diagnosis, sample, columns, looks_like_target, reference, seed)
    return diagnosis


def _charge(
    diagnosis: Diagnosis,
    sample: Sample,
    columns: list[int],
    looks_like_target: Floats,
    reference: Side | None,
    seed: int,
) -> None:
    scored = (sample.labels >= 0) & (sample.predicted >= 0)
    in_target = sample.side == TARGET
    has_run = bool((scored & in_target).sum() >= FEWEST_ROWS)
    wrong = scored & in_target & (sample.labels != sample.predicted)
    diagnosis.groups = group_flips(sample, columns, wrong if has_run else None)
    has_flip = sample.terms.holding(columns)
    diagnosis.rows_covered = float(has_flip[in_target].mean())
    diagnosis.errors_covered = float(has_flip[wrong].mean()) if has_run and wrong.any() else None
    in_reference = sample.side == (REFERENCE if reference else SOURCE)
    if has_run and (scored & in_reference).sum() >= FEWEST_ROWS:
        is_copy = in_target & np.isin(sample.row, diagnosis.leaks.target_in_source.rows)
        columns_of_rows = sample.labels, sample.predicted, is_copy, has_flip, looks_like_target
        one, other = (costs.Scored(*(c[scored & rows] for c in columns_of_rows)) for rows in (in_reference, in_target))
        name = reference.name if reference else diagnosis.source
        diagnosis.fall = costs.divide_fall(name, one, other, len(diagnosis.classes), seed)
