"""The path from a model and unlabelled texts to a repaired run: how bad is it, why, repair it, did that work.

Nothing of the path is stored. Each step's state follows from the labels and the runs that there are.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hateviz.analysis.audit.estimation import margin_after
from hateviz.errors import HatevizError, counted, quoted
from hateviz.naming import option
from hateviz.progress import SILENT, Progress
from hateviz.results.diagnostics import Guide, GuideAction, GuideStep
from hateviz.results.scores import SplitEstimate
from hateviz.schema import DEV, TEST, TRAIN, UNLABELLED
from hateviz.store.runs import Run
from hateviz.workspace import audits
from hateviz.workspace.datasets.splitting import is_held_out
from hateviz.workspace.runs.class_shares import FIRST_LABELS
from hateviz.workspace.runs.registry import next_run_name
from hateviz.workspace.runs.retraining import labels_to_adapt_with
from hateviz.workspace.scope import Scope
from hateviz.workspace.scores import estimation
from hateviz.workspace.scores.estimation import ROUND, in_words
from hateviz.workspace.scores.evaluation import Score, score

if TYPE_CHECKING:
    from hateviz.analysis.shift.diagnosis import Diagnosis

MEASURE, EXPLAIN, REPAIR, CHECK = "measure", "explain", "repair", "check"
QUESTIONS = {MEASURE: "How bad is it?", EXPLAIN: "Why?", REPAIR: "Repair it", CHECK: "Did that work?"}
LABEL, DIAGNOSE, ADAPT = "label", "diagnose", "adapt"

TRUSTED = 50
"""The audit labels from which its intervals are known to hold."""
_WORTH_NARROWING, _WORTH_GAINING = 0.01, 0.005
"""In macro-F1, the least that a round of labels must do for an interval, or for a run."""
_NEAR = 0.03
_DOUBLING, _DOUBLING_SPREAD = 0.02, 0.02
"""What twice the labels add to an adapted run between public corpora, and how much that varies."""


def is_needed(scope: Scope) -> bool:
    """Whether the split is new texts that the run has not been fairly scored on, or is being audited."""
    if scope.split == TRAIN or is_held_out(scope.split) or not scope.has_predictions or not estimation.suits(scope):
        return False
    if audit := audits.audit_of(scope):
        is_begun = not audit.origin.is_recheck or bool(audit.sample().labelled.any())
        return is_begun and not audit.known[scope.rows].all()
    labelled = int((scope.labels[scope.rows] != UNLABELLED).sum())
    return labelled < len(scope.rows) / 2 and (labelled < TRUSTED or not scope.representative)


def _labels_of(run: Run) -> int:
    return int(run.provenance.notes.get("adapted_with", 0))


def _label(queue: str, count: int, is_first: bool = False) -> GuideAction:
    title = f"Label {counted(count, 'row')}" if is_first else f"Label {count} more"
    return {"do": LABEL, "title": title, "queue": queue, "labels": count}


def _step(name: str, answer: str, outlook: str = "", action: GuideAction | None = None) -> GuideStep:
    return GuideStep(name=name, question=QUESTIONS[name], state="done", answer=answer, outlook=outlook, action=action)


@dataclass(frozen=True, eq=False)
class _Path:
    view: Scope
    finding: str | None

    @cached_property
    def _runs(self) -> dict[str, Run]:
        return {run.name: run for run in self.view.runs_of_task()}

    def _unadapted(self, run: Run) -> Run:
        parent = self._runs.get(run.provenance.parent or "")
        is_child = run.provenance.adapted_to == self.view.split
        return self._unadapted(parent) if is_child and parent and parent.id < run.id else run

    @cached_property
    def scope(self) -> Scope:
        """With the run as it was before any repair."""
        first = self.view.by(self._unadapted(self.view.require_run()))
        return first if first.has_predictions else self.view

    @cached_property
    def repairs(self) -> list[Run]:
        """Oldest first."""
        first = self.scope.require_run()
        return [run for run in self._runs.values() if run.id != first.id and self._unadapted(run).id == first.id]

    @cached_property
    def reference(self) -> Score | None:
        """What the run scored on the data that it was built with."""
        others = (split for split in (DEV, TEST) if split in self.scope.data.splits and split != self.scope.split)
        scores = (score(self.scope.at(split)) for split in others)
        return next((scored for scored in scores if scored and scored.representative), None)

    @cached_property
    def basis(self) -> estimation.Basis | None:
        return estimation.basis_of(self.scope)

    @cached_property
    def estimate(self) -> SplitEstimate | None:
        return estimation.estimate(self.scope) if self.basis and self.basis.is_enough else None

    @cached_property
    def unlabelled(self) -> int:
        known = self.basis.audit.known if self.basis else self.scope.labels != UNLABELLED
        return int((~known[self.scope.rows]).sum())

    @cached_property
    def labels(self) -> int:
        return labels_to_adapt_with(self.scope, self.scope.split)

    def more(self, queue: str = "audit") -> GuideAction | None:
        is_first = queue == "audit" and not (self.basis and self.basis.n)
        return _label(queue, min(ROUND, self.unlabelled), is_first) if self.unlabelled else None

    @cached_property
    def falls(self) -> bool:
        if not (self.estimate and self.reference):
            return False
        now, before = self.estimate["macro_f1"], self.reference.current
        return bool(before.macro_f1 - now > np.hypot(self.estimate["ci"][1] - now, before.macro_f1 - before.ci[0]))

    def is_near_reference(self, macro_f1: float) -> bool:
        return self.reference is not None and macro_f1 >= self.reference.current.macro_f1 - _NEAR

    def measure(self) -> tuple[GuideStep, bool]:
        """And whether it is settled."""
        if not (estimate := self.estimate):
            so_far = f"The audit has {counted(self.basis.n, 'label')}. " if self.basis and self.basis.n else ""
            answer = f"{so_far}Only labels can tell: the run's own confidence cannot."
            outlook = f"{ROUND} give a first figure, and {TRUSTED} to 100 a firm one. They serve the repair too."
            return _step(MEASURE, answer, outlook, self.more()), False
        answer = f"Before the repair: {in_words(estimate)}" if self.repairs else in_words(estimate)
        if reference := self.reference:
            there = f"{reference.current.macro_f1:.2f} on {reference.split}"
            if self.falls:
                answer += f" That is a real fall from {there}."
            elif estimate["macro_f1"] >= reference.current.macro_f1:
                answer += f" It was {there}, so no fall shows."
            else:
                answer += f" The fall from {there} could be chance."
        now, then = estimate["margin"], estimate["margin_after_25"]
        narrows = f"{ROUND} more labels would narrow it from \u00b1{now:.2f} to about \u00b1{then:.2f}"
        if not self.unlabelled:
            return _step(MEASURE, answer, "Every row has a label."), True
        if estimate["n"] < TRUSTED:
            return _step(MEASURE, answer, f"{narrows}. Go on to at least {TRUSTED}.", self.more()), False
        if now - then < _WORTH_NARROWING:
            outlook = f"You can stop: {ROUND} more labels would narrow it by only \u00b1{now - then:.3f}."
        elif self.falls or self.repairs or self.is_near_reference(estimate["ci"][0]):
            outlook = f"That is enough to go on. {narrows}."
        else:
            until = "the interval settles whether it fell, or " * bool(reference)
            outlook = f"{narrows}. Stop when {until}a round narrows it by less than {_WORTH_NARROWING}."
            return _step(MEASURE, answer, outlook, self.more()), False
        return _step(MEASURE, answer, outlook, self.more()), True

    def _miscalling(self) -> str:
        """The one cause that an audit shows by itself."""
        if not (self.estimate and self.basis):
            return ""
        task, predicted = self.scope.task, self.scope.predictions.predicted[self.basis.rows]
        called = np.bincount(predicted, minlength=len(task.classes)) / len(predicted)
        gaps = np.abs(called - self.estimate["shares"])
        label = 1 if len(called) == 2 else int(gaps.argmax())
        low, high = self.estimate["per_class"][label]["share_ci"]
        if low <= called[label] <= high or (task.parent and task.fallback is None):
            return ""
        name = quoted(task.title(label))
        return f"The run calls {called[label]:.0%} of the rows {name}, and {low:.0%} to {high:.0%} are."

    def explain(self) -> GuideStep:
        if not can_diagnose(self.scope):
            lacking = f"Causes show against the rows that the run learned from. Import those as {quoted(TRAIN)}."
            return _step(EXPLAIN, self._miscalling() or "There is nothing to compare these texts with.", lacking)
        see: GuideAction = {"do": DIAGNOSE, "title": "See why", "run": self.scope.require_run().name}
        outlook = "It uses the audit's labels. A change in a rare word takes hundreds to show."
        if self.finding is not None:
            return _step(EXPLAIN, f"{self.finding} {self._miscalling()}".strip(), outlook, see)
        usual = f"The diagnosis compares {self.scope.split} with {TRAIN}: its words, class shares and way of labelling."
        return _step(EXPLAIN, self._miscalling() or usual, outlook, see)

    def _against(self, run: Run, other: Scope) -> SplitEstimate | None:
        adapted = self.scope.by(run)
        basis = estimation.basis_of(adapted, other) if adapted.has_predictions else None
        return estimation.estimate(adapted, other) if basis and basis.is_enough else None

    @cached_property
    def outcome(self) -> SplitEstimate | None:
        return self._against(self.repairs[-1], self.scope) if self.repairs else None

    @cached_property
    def next_gain(self) -> float:
        """What a round should add. One split's own rounds are too noisy to go by alone, so they only correct it."""
        latest, pace = self.repairs[-1], _DOUBLING
        earlier = [run for run in self.repairs if FIRST_LABELS <= _labels_of(run) <= _labels_of(latest) / 2]
        if earlier and (since := self._against(latest, self.scope.by(earlier[-1]))):
            doublings, gain = np.log2(_labels_of(latest) / _labels_of(earlier[-1])), since["against"]
            noise = (gain["ci"][1] - gain["ci"][0]) / 4 / doublings
            trust = _DOUBLING_SPREAD**2 / (_DOUBLING_SPREAD**2 + noise**2)
            pace += trust * (gain["delta_macro_f1"] / doublings - pace)
        return float(max(pace, 0) * np.log2(1 + ROUND / max(self.labels, FIRST_LABELS)))

    @property
    def new_labels(self) -> int:
        if not self.repairs:
            return self.labels
        return self.labels - int(self.repairs[-1].provenance.notes.get("labelled_then", _labels_of(self.repairs[-1])))

    @property
    def is_repair_due(self) -> bool:
        return self.new_labels >= (ROUND if self.unlabelled else 1)

    def repair(self) -> GuideStep:
        latest = self.repairs[-1] if self.repairs else self.scope.require_run()
        adapt: GuideAction = {"do": ADAPT, "title": f"Adapt with {counted(self.labels, 'label')}", "run": latest.name}
        adapt["name"] = next_run_name(self.scope.storage, latest.name)
        if not self.repairs:
            answer = "Adapting learns a correction from the labels given here, the audit's included."
            if not self.is_repair_due:
                return _step(REPAIR, answer, f"It needs {FIRST_LABELS} labels, or it has to guess the class shares.")
            return _step(REPAIR, answer, "It makes a new run, and keeps this one.", adapt)
        answer = f"{quoted(latest.name)} learned from {counted(_labels_of(latest), 'label')}."
        if self.is_repair_due:
            return _step(REPAIR, answer, f"{self.new_labels:,} more have come since.", adapt)
        outlook = (
            f"{ROUND} more labels should add about {self.next_gain:.3f}, if it goes as between public corpora. "
            f"Stop below {_WORTH_GAINING}."
        )
        return _step(REPAIR, answer, outlook if self.unlabelled else "", self.more("repair"))

    def check(self) -> tuple[GuideStep, bool]:
        """And whether more audit labels are worth giving for it."""
        if not self.repairs:
            return _step(CHECK, "The audit scores the new run too, each label by a model that has not seen it."), False
        if not (self.outcome and self.basis):
            answer = f"{quoted(self.repairs[-1].name)} has learned from the audit's labels, so it needs new ones."
            return _step(CHECK, answer, "", self.more()), bool(self.unlabelled)
        gain = self.outcome["against"]
        answer = f"{gain['verdict']} Macro-F1 goes from about {gain['macro_f1']:.2f} to {self.outcome['macro_f1']:.2f}."
        low, high = gain["ci"]
        if low > 0 or high < 0 or not self.unlabelled:
            return _step(
                CHECK, answer, "That is settled. Each label was scored by a model that had not seen it."
            ), False
        now = (high - low) / 2
        then = margin_after(now, self.outcome["n"], ROUND, self.basis.drawn)
        is_worth = now - then >= _WORTH_NARROWING
        outlook = f"{ROUND} more audit labels would narrow that from \u00b1{now:.2f} to about \u00b1{then:.2f}."
        if not is_worth:
            outlook = f"You can stop: {ROUND} more labels would narrow that by only \u00b1{now - then:.3f}."
        return _step(CHECK, answer, outlook, self.more()), is_worth

    def conclusion(self) -> str:
        first = quoted(self.scope.require_run().name)
        if not self.outcome:
            return f"You can stop: {first} shows no fall on {self.scope.split} that is worth repairing."
        low, high = self.outcome["against"]["ci"]
        if high < 0:
            return f"You can stop, and keep {first}: adapting made it worse."
        if low > 0:
            return f"You can stop, and use {quoted(self.outcome['run'])}."
        return f"You can stop. Adapting shows no sure gain over {first}, and more labels would add little."


def can_diagnose(scope: Scope) -> bool:
    return TRAIN in scope.data.splits and scope.split != TRAIN


def _next(path: _Path, is_measured: bool, is_check_open: bool) -> str | None:
    if not is_measured:
        return MEASURE
    if not path.repairs:
        if path.estimate and not path.falls and path.is_near_reference(path.estimate["macro_f1"]):
            return None
        if path.finding is None and can_diagnose(path.scope):
            return EXPLAIN
        return REPAIR if path.is_repair_due else MEASURE if path.unlabelled else None
    if path.is_repair_due:
        return REPAIR
    if is_check_open:
        return CHECK
    if not path.outcome or not path.unlabelled:
        return None
    is_mended = path.outcome["against"]["ci"][0] > 0 and path.is_near_reference(path.outcome["macro_f1"])
    return REPAIR if not is_mended and path.next_gain >= _WORTH_GAINING else None


def guide(scope: Scope, finding: str | None = None) -> Guide:
    """Quick, since it makes no diagnosis. `finding` is the main one of a diagnosis that the user has before them."""
    scope.require_predictions()
    if scope.split == TRAIN or is_held_out(scope.split):
        raise HatevizError(f"{quoted(scope.split)} is no split of new texts. Name one with {option('split')}.")
    path = _Path(scope, finding)
    if not path.basis and not path.unlabelled:
        raise estimation.refusal(scope, None)
    (measure, is_measured), (check, is_check_open) = path.measure(), path.check()
    steps, now = [measure, path.explain(), path.repair(), check], _next(path, is_measured, is_check_open)
    done = {
        MEASURE: is_measured,
        EXPLAIN: can_diagnose(scope) and is_measured and (finding is not None or path.repairs),
        REPAIR: path.repairs,
        CHECK: path.outcome,
    }
    for step in steps:
        step["state"] = "next" if step["name"] == now else "done" if done[step["name"]] else "later"
    action = next((step["action"] for step in steps if step["name"] == now), None)
    return {
        "run": path.scope.require_run().name,
        "dataset": scope.data.name,
        "task": scope.task.name,
        "split": scope.split,
        "adapted": path.repairs[-1].name if path.repairs else None,
        "labels": path.labels,
        "step": now,
        "action": action,
        "summary": f"Next: {action['title'].lower()}." if action else path.conclusion(),
        "steps": steps,
        "warnings": path.estimate["warnings"] if path.estimate else [],
    }


def main_finding(diagnosis: "Diagnosis") -> str:
    from hateviz.analysis.shift import costs, summary  # slow to import

    causes = (found.sentence for found in summary.summarise(diagnosis) if found.alarm and found.cause in costs.CAUSES)
    return next(causes, "The diagnosis finds no cause that these labels can show.")


def with_diagnosis(scope: Scope, progress: Progress = SILENT) -> Guide:
    """For a caller with no Shift page to go to: once the audit has its answer, this diagnoses the split itself."""
    quick = guide(scope)
    if not can_diagnose(scope) or quick["steps"][0]["state"] != "done":
        return quick
    from hateviz.workspace.diagnostics import shift  # slow to import

    first = scope.by(scope.storage.run(quick["run"]))
    return guide(scope, main_finding(shift.diagnosis(shift.Pair(first.at(TRAIN), first), progress)))
