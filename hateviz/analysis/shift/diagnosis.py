"""All the causes, measured together."""

from dataclasses import dataclass, field

import numpy as np

from hateviz.analysis.shift import costs
from hateviz.analysis.shift.labelling import Guideline, Labelling, Undoing, measure_labelling
from hateviz.analysis.shift.leaks import Leaks, find_leaks
from hateviz.analysis.shift.meanings import Flip, FlipGroup, find_flips
from hateviz.analysis.shift.shares import ShareChange, estimate_shares, is_real_move, measure_shares
from hateviz.analysis.shift.sides import FEWEST_ROWS, MOST_ROWS, REFERENCE, SOURCE, TARGET, Sample, Side
from hateviz.analysis.shift.texts import TextChange, apart_from_class, likeness, measure_texts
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
    representative: bool = True
    audit_n: int | None = None
    """The labels that stand for the target, if they are an audit's or the random ones among others."""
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
    labelling: Labelling | None = None
    """The guideline and noise, unless there is too little to judge them by."""
    shares_are_a_cause: bool = False
    """Not so where they changed only through the labelling or the changed terms."""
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
    diagnosis.representative = target.representative
    diagnosis.audit_n = None if target.weights is None else target.sample_size
    for side in (source, target):
        if (distinct := len(np.unique(side.keys))) < FEWEST_ROWS:
            texts = counted(distinct, "different text")
            diagnosis.too_little = f"{quoted(side.name)} has {texts}, and {FEWEST_ROWS} are needed"
            return diagnosis
        if side.has_labels and len(np.unique(side.labels[side.labels >= 0])) < 2:
            diagnosis.too_little = f"every labelled row of {quoted(side.name)} has the same class"

    progress(0.3, "Reading the words")
    sample = Sample.of([source, target, *([reference] if reference else [])], seed)
    diagnosis.sampled = MOST_ROWS if max(len(source), len(target)) > MOST_ROWS else None
    progress(0.6, "Telling the splits apart")
    diagnosis.texts, novelty = measure_texts(sample, source.has_labels and target.has_labels, seed)
    if target.predicted is not None and len(not_fitted := target.predicted[target.predicted >= 0]):
        diagnosis.predicted_shares = (np.bincount(not_fitted, minlength=len(classes)) / len(not_fitted)).tolist()
    if source.has_labels and target.has_labels:
        diagnosis.shares = measure_shares(source, target, len(classes))
        diagnosis.shares_are_a_cause = diagnosis.shares.changed
    if not source.has_labels or diagnosis.too_little:
        return diagnosis

    progress(0.75, "Testing each term")
    probabilities = sample.probe(SOURCE, len(classes))
    if not target.has_labels:
        known, on_target = (sample.side == SOURCE) & (sample.labels >= 0), probabilities[sample.side == TARGET]
        diagnosis.shares = estimate_shares(
            sample.labels[known], probabilities[known], on_target, diagnosis.texts.changed
        )
        diagnosis.shares_are_a_cause = diagnosis.shares.changed
        return diagnosis
    diagnosis.meanings_tested = True
    evidence = _compare_labels(diagnosis, sample, probabilities, novelty, diagnosis.texts)
    scored, in_reference = (
        (sample.weights > 0) & (sample.predicted >= 0),
        sample.side == (REFERENCE if reference else SOURCE),
    )
    if min((scored & rows).sum() for rows in (in_reference, sample.side == TARGET)) >= FEWEST_ROWS:
        name = reference.name if reference else source.name
        diagnosis.fall = costs.divide_fall(evidence, name, in_reference, diagnosis.shares_are_a_cause)
    return diagnosis


def _compare_labels(
    diagnosis: Diagnosis, sample: Sample, probabilities: Floats, novelty: Floats, texts: TextChange
) -> costs.Evidence:
    """The changed terms come first, and the guideline and noise are judged on the rows without them."""
    classes, in_source, in_target = len(diagnosis.classes), sample.side == SOURCE, sample.side == TARGET
    scored = in_target & (sample.labels >= 0) & (sample.predicted >= 0)
    wrong = scored & (sample.labels != sample.predicted) if scored.sum() >= FEWEST_ROWS else None
    apart = apart_from_class(sample, novelty, probabilities)
    diagnosis.flips, diagnosis.groups, has_flip = find_flips(sample, probabilities, apart, diagnosis.classes, wrong)
    diagnosis.rows_covered = float(has_flip[in_target].mean())
    if wrong is not None and sample.weights[wrong].any():
        diagnosis.errors_covered = float(np.average(has_flip[wrong], weights=sample.weights[wrong]))

    is_copy = in_target & np.isin(sample.row, diagnosis.leaks.target_in_source.rows)
    if (in_target & ~is_copy & (sample.weights > 0)).sum() < FEWEST_ROWS:  # the source's own texts, labelled anew
        is_copy[:] = False
    used = sample.is_first & ~has_flip & ~is_copy
    alike = (
        likeness(apart, used & in_source, used & in_target) if texts.differ else 1.0 * used * (in_source | in_target)
    )
    measured = measure_labelling(sample, probabilities, alike, texts.changed) if diagnosis.representative else None
    labelling, undoing, is_resampled = measured or (None, Undoing.nothing(classes), False)
    evidence = costs.Evidence(sample, classes, is_copy, has_flip, novelty, texts.changed, labelling, undoing)
    diagnosis.labelling = labelling

    is_relabelled = labelling is not None and (labelling.guideline == Guideline.MOVED or labelling.is_noisier)
    if diagnosis.shares and (is_relabelled or diagnosis.flips):
        remains = is_real_move(np.array(diagnosis.shares.source), -evidence.share_moves[costs.SHARES])
        shows = is_resampled and (diagnosis.shares.changed or not texts.changed)
        diagnosis.shares_are_a_cause = remains and (shows if is_relabelled else diagnosis.shares.changed)
    return evidence
