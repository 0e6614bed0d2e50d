"""Runs against each other, on the rows that none of them was fitted on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hateviz.analysis import comparison
from hateviz.analysis.metrics import rare_classes
from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import operation
from hateviz.progress import SILENT, Progress
from hateviz.results.scores import Comparison, Difference
from hateviz.schema import Bools, Ints, Role
from hateviz.scoring import macro_f1_of
from hateviz.workspace.scope import Scope


@dataclass(frozen=True, eq=False)
class ComparedRows:
    """A comparison, with the rows behind its counts."""

    result: Comparison
    rows: Bools
    fixed: Bools
    broken: Bools
    copies: Bools


def _about_copies(copies: int, without: Difference | None) -> str:
    sentence = f"The rows include {counted(copies, 'copy or near copy', 'copies or near copies')} of training rows."
    if without is None:
        return sentence
    before, after = without["first_macro_f1"], without["second_macro_f1"]
    return f"{sentence} Without them, macro-F1 goes from {before:.3f} to {after:.3f}."


def compare(first: Scope, second: Scope, progress: Progress = SILENT) -> ComparedRows:
    from hateviz.workspace.runs.training_data import training_copies  # slow to import

    if first.data.id != second.data.id:
        raise HatevizError(
            f"The two runs belong to different datasets. Bring one to the other's with {operation('apply')}."
        )
    first.require_predictions()
    second.require_predictions()
    one, other = first.predictions, second.predictions
    labelled = first.included & (first.labels >= 0) & (one.predicted >= 0) & (other.predicted >= 0)
    rows = labelled & one.not_fitted & other.not_fitted
    if not rows.any():
        cause = "was fitted on by one of the runs" if labelled.any() else "lacks a label"
        raise HatevizError(f"Every row of {quoted(first.split)} {cause}. Compare on another split.")

    def difference(labels: Ints, among: Bools = rows) -> Difference:
        used = among & (labels >= 0)
        return comparison.compare(labels[used], one.predicted[used], other.predicted[used], len(first.task.classes))

    current, copies = difference(first.labels), rows & training_copies([first, second], progress)
    without = difference(first.labels, rows & ~copies) if copies.any() and (rows & ~copies).any() else None
    left_out, unscored = int(labelled.sum() - rows.sum()), int((first.unscored | second.unscored).sum())
    roles, rare = np.union1d(one.roles[rows], other.roles[rows]), rare_classes(first.task, first.labels[rows])
    caveats = {
        _about_copies(int(copies.sum()), without): copies.any(),
        f"Leaves out {counted(unscored, 'labelled row')} that either run has no prediction for.": unscored,
        f"Leaves out {counted(left_out, 'row')} that either run was fitted on.": left_out,
        "A run was tuned on these rows, which flatters it a little.": Role.TUNED in roles,
        "These predictions are from out of fold.": Role.OUT_OF_FOLD in roles,
        rare: rare,
    }
    result: Comparison = {
        **current,
        "verdict": comparison.verdict(current, first.require_run().name, second.require_run().name),
        "left_out": left_out,
        "on_imported_labels": difference(first.imported) if first.is_corrected(rows) else None,
        "copies": int(copies.sum()),
        "without_copies": without,
        "warnings": [caveat for caveat, applies in caveats.items() if applies],
    }
    was_right, is_right = rows & (one.predicted == first.labels), rows & (other.predicted == first.labels)
    return ComparedRows(result, rows, is_right & ~was_right, was_right & ~is_right, copies)


class Generation(NamedTuple):
    run: str
    labels_spent: int
    macro_f1: float


def lineage(scope: Scope) -> list[Generation]:
    """The run and its ancestors, oldest first."""
    runs = {run.name: run for run in scope.storage.runs(scope.data.name)}
    line = [scope]
    while (parent := runs.pop(line[0].require_run().provenance.parent or "", None)) and scope.by(
        parent
    ).has_predictions:
        line.insert(0, scope.by(parent))
    rows = np.logical_and.reduce([scope.included, scope.labels >= 0, *(each.predictions.not_fitted for each in line)])

    def generation(each: Scope) -> Generation:
        score = macro_f1_of(scope.labels[rows], each.predictions.predicted[rows], len(scope.task.classes))
        return Generation(each.require_run().name, each.require_run().provenance.labels_spent, score)

    return list(map(generation, line)) if rows.any() else []
