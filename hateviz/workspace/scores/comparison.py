"""Runs against each other, on the rows that none of them was fitted on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hateviz.analysis import comparison
from hateviz.analysis import seeds as over_seeds
from hateviz.analysis.metrics import rare_classes
from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import operation
from hateviz.progress import SILENT, Progress
from hateviz.results.scores import Comparison, Difference, SeedScores
from hateviz.schema import Bools, Ints, Role
from hateviz.scoring import macro_f1_of
from hateviz.workspace.runs import seeds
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


def _sides(first: Scope, second: Scope) -> tuple[list[Scope], list[Scope]]:
    """Each run with its other seeds, unless the two are seeds of one training."""
    if seeds.group_of(first.require_run()) == seeds.group_of(second.require_run()):
        return [first], [second]
    return seeds.with_other_seeds(first), seeds.with_other_seeds(second)


def _has_same_recipe(first: Scope, second: Scope) -> bool:
    one, other = first.require_run().provenance, second.require_run().provenance
    return one.trained_here and other.trained_here and one.recipe == other.recipe


def _seed_scores(side: list[Scope], rows: Bools) -> SeedScores:
    each = over_seeds.scores(side[0].labels[rows], seeds.answers(side, rows), len(side[0].task.classes))
    sd = float(each.std(ddof=1)) if len(side) > 1 else None
    return SeedScores(runs=[seed.require_run().name for seed in side], macro_f1=each.tolist(), sd=sd)


def _about_seeds(sides: tuple[list[Scope], list[Scope]], rows: Bools) -> list[str]:
    first, second = (side[0] for side in sides)
    named = " and ".join(quoted(each.require_run().name) for each in (first, second))
    counts = f"Fixed and broken rows are those of {named} alone."
    luck = "is taken to vary as much as the other's" if _has_same_recipe(first, second) else "is taken as it is"
    single = [
        f"{quoted(side[0].require_run().name)} is one run, whose score {luck}." for side in sides if len(side) == 1
    ]
    return [
        f"Scores are means over seeds. {counts}",
        *single,
        *filter(None, (seeds.caveat(side, rows) for side in sides)),
    ]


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
    before, after = sides = _sides(first, second)
    rows = np.logical_and.reduce([labelled, *(each.predictions.not_fitted for each in before + after)])
    if not rows.any():
        cause = "was fitted on by one of the runs" if labelled.any() else "lacks a label"
        audit = f" Or label from the queue 'audit', and use {operation('estimate')}." * (not first.representative)
        raise HatevizError(f"Every row of {quoted(first.split)} {cause}. Compare on another split.{audit}")

    def difference(labels: Ints, among: Bools = rows) -> Difference:
        used = among & (labels >= 0)
        answers = seeds.answers(before, used), seeds.answers(after, used)
        return over_seeds.compare(labels[used], *answers, len(first.task.classes), _has_same_recipe(first, second))

    current, copies = difference(first.labels), rows & training_copies([first, second], progress)
    without = difference(first.labels, rows & ~copies) if copies.any() and (rows & ~copies).any() else None
    left_out, unscored = int(labelled.sum() - rows.sum()), int((first.unscored | second.unscored).sum())
    roles, rare = np.union1d(one.roles[rows], other.roles[rows]), rare_classes(first.task, first.labels[rows])
    picked = next((each.picked_caveat for each in (first, second) if (each.picked & rows).any()), "")
    caveats = {
        picked: picked,
        _about_copies(int(copies.sum()), without): copies.any(),
        f"Leaves out {counted(unscored, 'labelled row')} that either run has no prediction for.": unscored,
        f"Leaves out {counted(left_out, 'row')} that either run was fitted on.": left_out,
        "A run was tuned on these rows, which flatters it a little.": Role.TUNED in roles,
        "These predictions are from out of fold.": Role.OUT_OF_FOLD in roles,
        rare: rare,
    }
    over = f"{counted(len(after), 'seed')} against {len(before)}" if len(before + after) > 2 else ""
    result: Comparison = {
        **current,  # type: ignore[typeddict-item]
        "verdict": comparison.verdict(current, first.require_run().name, second.require_run().name, over),
        "representative": not picked,
        "left_out": left_out,
        "on_imported_labels": difference(first.imported) if first.is_corrected(rows) else None,
        "copies": int(copies.sum()),
        "without_copies": without,
        "warnings": [caveat for caveat, applies in caveats.items() if applies],
    }
    if picked:
        result["verdict"] = f"On rows that do not stand for {first.split}: {result['verdict']}"
    if over:
        result["seeds"] = {"first": _seed_scores(before, rows), "second": _seed_scores(after, rows)}
        result["warnings"] += _about_seeds(sides, rows)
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
