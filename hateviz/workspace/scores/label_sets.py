"""A run's scores on all the labels of a label set at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import permutations
from operator import and_, or_

import numpy as np

from hateviz.errors import counted, listed, quoted
from hateviz.results.scores import Averages, LabelScore, LabelSetScores, MistakenLabel
from hateviz.schema import Bools, Ints
from hateviz.workspace.scope import Scope


@dataclass(frozen=True, eq=False)
class LabelOutcomes:
    """One label, with an entry for every row of the dataset. A row that is not scored is false throughout."""

    scope: Scope
    scored: Bools
    labelled: Bools
    predicted: Bools

    @cached_property
    def found(self) -> Bools:
        return self.labelled & self.predicted

    @cached_property
    def missed(self) -> Bools:
        return self.labelled & ~self.predicted

    @cached_property
    def false_alarms(self) -> Bools:
        return self.predicted & ~self.labelled

    @cached_property
    def rightly_absent(self) -> Bools:
        return self.scored & ~self.labelled & ~self.predicted


@dataclass(frozen=True, eq=False)
class SetOutcomes:
    labels: dict[str, LabelOutcomes]
    left_out: list[str]
    """The labels that the run is scored on in no row."""

    def in_any(self, rows: Callable[[LabelOutcomes], Bools]) -> Bools:
        return reduce(or_, map(rows, self.labels.values()))

    @cached_property
    def complete(self) -> Bools:
        """The rows that are scored on every label."""
        return reduce(and_, (label.scored for label in self.labels.values()))

    @cached_property
    def scored(self) -> Bools:
        return self.in_any(lambda label: label.scored)

    @cached_property
    def wrong(self) -> Bools:
        return self.in_any(lambda label: label.missed | label.false_alarms)

    def mistaken(self, label: str, predicted: str) -> Bools:
        return self.labels[label].missed & self.labels[predicted].false_alarms

    @cached_property
    def scores(self) -> LabelSetScores:
        by_label = [_label_score(name, label) for name, label in self.labels.items()]
        pooled = np.sum([label["confusion"] for label in by_label], axis=0)
        precision, recall, f1 = np.mean([[s["precision"], s["recall"], s["f1"]] for s in by_label], axis=0).tolist()
        return {
            "n": int(self.scored.sum()),
            "labels": by_label,
            "micro": _averages(pooled),
            "macro": {"precision": precision, "recall": recall, "f1": f1},
            "exact_match": float((~self.wrong[self.complete]).mean()) if self.complete.any() else None,
            "mistaken": self._mistaken_pairs(),
            "left_out": self.left_out,
        }

    def _mistaken_pairs(self) -> list[MistakenLabel]:
        names, labels = list(self.labels), self.labels.values()
        missed = np.array([label.missed[self.wrong] for label in labels], dtype=np.float64)
        counts = missed @ np.array([label.false_alarms[self.wrong] for label in labels]).T
        pairs = [pair for pair in permutations(range(len(names)), 2) if counts[pair]]
        pairs.sort(key=lambda pair: -counts[pair])
        return [{"label": names[one], "predicted": names[other], "n": int(counts[one, other])} for one, other in pairs]

    @property
    def caveat(self) -> str:
        absent = [name for name, label in self.labels.items() if not label.labelled.any()]
        partly = int((self.scored & ~self.complete).sum())
        caveats = {
            f"The averages leave out {listed(self.left_out)}: the run predicts no row labelled for it.": self.left_out,
            f"No row has {listed(absent)}, which counts as 0 in the macro average.": absent,
            f"Exact match leaves out {counted(partly, 'row')} scored on only some of the labels.": partly,
        }
        return " ".join(caveat for caveat, applies in caveats.items() if applies)

    def summary(self, split: str) -> str:
        scores, labels = self.scores, counted(len(self.labels), "label")
        sentence = f"Over {labels} on {split}, micro-F1 is {scores['micro']['f1']:.2f}"
        sentence += f" and macro-F1 is {scores['macro']['f1']:.2f}."
        present = [label for label in scores["labels"] if label["n"]]
        if len(present) > 1 and (weakest := min(present, key=lambda label: label["f1"]))["f1"] < 1:
            rows = counted(weakest["n"], "row")
            sentence += f" The weakest is {quoted(weakest['name'])}, with an F1 of {weakest['f1']:.2f} on its {rows}."
        return sentence


def _averages(confusion: Ints) -> Averages:
    (_, false_alarms), (missed, found) = confusion.tolist()
    return {
        "precision": found / max(found + false_alarms, 1),
        "recall": found / max(found + missed, 1),
        "f1": 2 * found / max(2 * found + missed + false_alarms, 1),
    }


def _label_score(name: str, label: LabelOutcomes) -> LabelScore:
    confusion = np.sum([[label.rightly_absent, label.false_alarms], [label.missed, label.found]], axis=2)
    n, predicted = int(label.labelled.sum()), int(label.predicted.sum())
    return {"name": name, "n": n, "predicted": predicted, **_averages(confusion), "confusion": confusion.tolist()}


def outcomes(scope: Scope, imported: bool = False) -> SetOutcomes | None:
    """None unless the task in view is in a label set, and the run is scored on several of its labels."""
    tasks, labels = scope.label_set, {}
    for each in (replace(scope, task=task) for task in tasks):
        truth = each.imported if imported else each.labels
        if each.has_predictions and (scored := each.evaluated & (truth >= 0)).any():
            predicted = scored & (each.predictions.predicted == 1)
            labels[each.task.name] = LabelOutcomes(each, scored, scored & (truth == 1), predicted)
    return SetOutcomes(labels, [task.name for task in tasks if task.name not in labels]) if len(labels) > 1 else None
