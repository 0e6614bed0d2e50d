"""A run's scores on a whole split, from the labels of its audit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hateviz.analysis.audit.design import CERTAIN, UNDRAWN, Sample
from hateviz.analysis.audit.estimation import MOST_CLASSES, Answers, Estimate, Estimator, margin_after
from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.naming import operation
from hateviz.results.scores import ClassEstimate, EstimatedDifference, SplitEstimate
from hateviz.schema import NOT_APPLICABLE, UNLABELLED, Bools, Role
from hateviz.store.labels import answered_after
from hateviz.store.rows import batched
from hateviz.workspace import audits
from hateviz.workspace.audits import Audit
from hateviz.workspace.runs.retraining import held_out_predictions
from hateviz.workspace.scope import Scope, TaskPredictions

ROUND = 25
FEWEST = 10
_FEW_OF_A_CLASS = 5


@dataclass(frozen=True, eq=False)
class Basis:
    """What an estimate for one run, or for two, can rest on."""

    audit: Audit
    runs: list[Scope]
    predictions: list[TaskPredictions]
    """Each run's, from out of fold for the rows that it was adapted with."""
    rows: Bools
    """Those that it is of: every run has predicted them, without having learned from them."""
    sample: Sample

    @property
    def n(self) -> int:
        return int(self.sample.labelled.sum())

    @property
    def drawn(self) -> int:
        """How many rows the labels are a sample of."""
        return int((self.rows & ~(self.audit.known & (self.audit.design.strata == CERTAIN))).sum())

    @property
    def is_enough(self) -> bool:
        return self.n >= max(min(FEWEST, self.drawn), 1)


def _tuned_on(scope: Scope) -> Bools:
    """A whole split counts as tuned on, but only the labels that it had by then can have had a say."""
    tuned: Bools = scope.included & (scope.predictions.roles == Role.TUNED) & (scope.labels >= 0)
    with scope.storage.db.read() as tx:
        for batch in batched(np.flatnonzero(tuned & scope.data.answered[scope.task.name]).tolist()):
            tuned[answered_after(tx, scope.data, batch, scope.require_run().created)] = False
    return tuned


def basis_of(scope: Scope, against: Scope | None = None) -> Basis | None:
    """None where the split has no audit."""
    if (audit := audits.audit_of(scope)) is None:
        return None
    runs, rows = [against, scope] if against else [scope], scope.included.copy()
    predictions = []
    for each in runs:
        each.require_predictions()
        predictions.append(held_out_predictions(each) if each.require_run().provenance.adapted_to else each.predictions)
        rows &= predictions[-1].not_fitted & ~_tuned_on(each)
    return Basis(audit, runs, predictions, rows, audit.sample(rows))


def refusal(scope: Scope, basis: Basis | None) -> HatevizError:
    split, label = quoted(scope.split), f"Label {ROUND} rows from the queue 'audit' of {operation('queue')}."
    if basis is None:
        if (scope.labels[scope.rows] != UNLABELLED).all():
            return HatevizError(f"Every row of {split} has a label, so {operation('evaluate')} gives its score.")
        return HatevizError(f"{split} has no audit yet. {label}")
    if not basis.rows.any():
        return HatevizError(
            f"The run has learned from every row of {split} that it has predicted. Audit another split."
        )
    if (in_all := int(basis.audit.sample().labelled.sum())) > basis.n:
        return HatevizError(
            f"Of the audit's {counted(in_all, 'label')}, only {basis.n:,} are of rows that the run has predicted "
            f"without learning from them, and an estimate needs {FEWEST}. {label}"
        )
    others = int((basis.rows & basis.audit.known).sum()) - basis.n
    apart = f" {counted(others, 'other label')} came earlier or out of turn." if others else ""
    return HatevizError(
        f"The audit of {split} has {counted(basis.n, 'label')}, and an estimate needs {FEWEST}.{apart} {label}"
    )


def _compute(basis: Basis) -> Estimate:
    scope, rows, design = basis.runs[-1], np.flatnonzero(basis.rows), basis.audit.design
    labels = np.where(basis.audit.known, scope.labels, UNLABELLED)[rows]
    # Whether a nested task applies is one more thing to estimate, unless its parent's labels say so for every row.
    parent, outside = scope.task.parent, labels == NOT_APPLICABLE
    may_not_apply = scope.task.fallback is None and parent is not None
    if may_not_apply and not (outside & (design.strata[rows] != CERTAIN)).any():
        is_settled = (scope.data.current[parent or ""][rows] != UNLABELLED).all() and not basis.audit.origin.is_recheck
        if is_settled:
            rows, labels, may_not_apply = rows[~outside], labels[~outside], False
    labels = np.where(labels == NOT_APPLICABLE, len(scope.task.classes), labels)
    answers = [Answers(each.predicted[rows], each.probabilities[rows]) for each in basis.predictions]
    return Estimator(design.of_rows(rows), answers, may_not_apply).estimate(labels, basis.sample.of_rows(rows))


def _about_the_rows(basis: Basis) -> Iterator[str]:
    scope, design, sample = basis.runs[-1], basis.audit.design, basis.sample
    predicted = np.logical_and.reduce([scope.included, *(each.predicted >= 0 for each in basis.predictions)])
    if unscored := int((scope.included & ~predicted).sum()):
        yield f"This leaves out {counted(unscored, 'row')} with no prediction, which may be unlike the rest."
    if learned := int((predicted & ~basis.rows).sum()):
        yield f"This leaves out {counted(learned, 'row')} whose labels the run learned from."
    roles = np.concatenate([each.roles[sample.labelled] for each in basis.predictions])
    if Role.OUT_OF_FOLD in roles:
        yield "The run learned from these labels, so each is scored by a model that had not seen it."
    waves, labelled = np.bincount(design.waves[basis.rows & (design.strata != CERTAIN)]), design.waves[sample.labelled]
    due = np.minimum(waves * basis.n / max(waves.sum(), 1) / 2, FEWEST)
    lacking = (np.bincount(labelled, minlength=len(waves)) < due) & (due > 0.5)
    if late := int(waves[lacking].sum()):
        yield (
            f"{counted(late, 'row')} came, or got a prediction, after the audit was drawn. It has next to no label "
            "for them, so the interval is wide. The queue 'audit' asks about them next."
        )
    in_split = scope.data.in_split(scope.split) & (design.strata > CERTAIN)
    asked = in_split & (design.turns <= design.turns[sample.labelled].max())
    gone, others = scope.data.excluded[asked], scope.data.excluded[in_split & ~asked]
    if len(others) and gone.sum() > 2 * others.mean() * len(gone) + 1:
        yield (
            f"{counted(int(gone.sum()), 'row')} of the sample were excluded after the draw, and rows like them "
            "outside it were not. The estimate holds only for rows like those that were kept."
        )


def _about_the_labels(basis: Basis) -> Iterator[str]:
    scope, audit, sample = basis.runs[-1], basis.audit, basis.sample
    if missing := int(sample.missing.sum()):
        yield (
            f"The sample lacks a label for {counted(missing, 'row')}: skipped, disputed or still open. The estimate "
            "takes them to be like the rest, and the intervals allow for any label. Labelling them narrows those, "
            "and the queue 'unsure' has the skipped ones."
        )
    if apart := int((basis.rows & audit.known & (sample.weights == 0) & (audit.design.strata != UNDRAWN)).sum()):
        yield (
            f"This does not count {counted(apart, 'label')} from another queue or out of turn. "
            "Each counts once the audit has come to its row."
        )
    seen = np.bincount(scope.labels[(sample.weights > 0) & (scope.labels >= 0)], minlength=len(scope.task.classes))
    if basis.n < basis.drawn and (rare := np.flatnonzero(seen < _FEW_OF_A_CLASS).tolist()):
        yield (
            f"The audit has found fewer than {_FEW_OF_A_CLASS} rows of {listed(map(scope.task.title, rare), 3)}. "
            "Figures for so rare a class lean on the run's own scores, so go by their intervals."
        )


def _difference(estimated: Estimate, first: str, second: str) -> EstimatedDifference:
    before, (low, high) = float(estimated.first_macro_f1.value), estimated.gain.interval()
    gain = float(estimated.macro_f1.value) - before
    between = f"{gain:+.2f} ({low:+.2f} to {high:+.2f})"
    if low > 0 or high < 0:
        verdict = f"{quoted(second)} is {'better' if low > 0 else 'worse'} than {quoted(first)}, by {between}."
    else:
        verdict = f"The audit cannot tell {quoted(second)} from {quoted(first)}: the difference is {between}."
    return {"run": first, "macro_f1": before, "delta_macro_f1": gain, "ci": [low, high], "verdict": verdict}


def estimate(scope: Scope, against: Scope | None = None) -> SplitEstimate:
    """With `against`, also how much better the run is than that one."""
    if against and against.data.id != scope.data.id:
        raise HatevizError(
            f"The two runs belong to different datasets. Bring one to the other's with {operation('apply')}."
        )
    if not suits(scope):
        raise HatevizError(
            f"An audit estimates tasks of 2 to {MOST_CLASSES} classes, and {quoted(scope.task.name)} has "
            f"{len(scope.task.classes):,}. Merge some, or label a random sample and use {operation('evaluate')}."
        )
    scope.require_predictions()
    if (basis := basis_of(scope, against)) is None or not basis.is_enough:
        raise refusal(scope, basis)
    runs = tuple((each.require_run().id, each.require_run().revision) for each in basis.runs)
    key = scope.data.id, scope.data.stamp, scope.task.name, scope.split, runs, len(basis.audit.origin.runs)
    estimated = scope.storage.cached("estimate", key, lambda: _compute(basis), most=16)

    def of_class(label: int) -> ClassEstimate:
        return {
            "name": scope.task.classes[label],
            "share": float(estimated.shares.value[label]),
            "share_ci": estimated.shares.interval(label),
            "precision": float(estimated.precision.value[label]),
            "precision_ci": estimated.precision.interval(label),
            "recall": float(estimated.recall.value[label]),
            "recall_ci": estimated.recall.interval(label),
            "f1": float(estimated.f1.value[label]),
        }

    low, high = ci = estimated.macro_f1.interval()
    narrowing = estimated.sampling_margin - margin_after(estimated.sampling_margin, basis.n, ROUND, basis.drawn)
    result: SplitEstimate = {
        "run": scope.require_run().name,
        "split": scope.split,
        "task": scope.task.name,
        "n": basis.n,
        "missing": int(basis.sample.missing.sum()),
        "rows": int(basis.rows.sum()),
        "left_out": int((scope.included & ~basis.rows).sum()),
        "macro_f1": float(estimated.macro_f1.value),
        "ci": ci,
        "margin": (high - low) / 2,
        "margin_after_25": (high - low) / 2 - narrowing,
        "accuracy": float(estimated.accuracy.value),
        "accuracy_ci": estimated.accuracy.interval(),
        "classes": list(scope.task.classes),
        "shares": estimated.shares.value.tolist(),
        "per_class": list(map(of_class, range(len(scope.task.classes)))),
        "drawn_with": basis.audit.origin.runs[0],
        "warnings": [*_about_the_rows(basis), *_about_the_labels(basis)],
    }
    if against:
        result["against"] = _difference(estimated, against.require_run().name, result["run"])
    return result


def suits(scope: Scope) -> bool:
    return 2 <= len(scope.task.classes) <= MOST_CLASSES


def in_words(estimated: SplitEstimate) -> str:
    low, high = estimated["ci"]
    part = f"{counted(estimated['rows'], 'row')} of " * (estimated["left_out"] > estimated["rows"] / 20)
    return (
        f"Macro-F1 on {part}{estimated['split']} is about {estimated['macro_f1']:.2f} ({low:.2f} to {high:.2f}), "
        f"by an audit of {counted(estimated['n'], 'label')}."
    )


def if_audited(scope: Scope, against: Scope | None = None) -> SplitEstimate | None:
    """For pages and reports: the estimate, where there can be one and the labelled rows alone would mislead."""
    if not (scope.has_predictions and suits(scope)) or (against and not against.has_predictions):
        return None
    if not (basis := basis_of(scope, against)) or not basis.is_enough or basis.audit.known[scope.rows].all():
        return None
    return estimate(scope, against)
