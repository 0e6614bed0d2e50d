"""A diagnosis in sentences, the most important first."""

from dataclasses import dataclass

import numpy as np

from hateviz.analysis.shift.costs import COPIES, MEANINGS, SHARES, TEXTS, UNEXPLAINED
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.shares import moved_class
from hateviz.errors import counted, listed, quoted

FALL, UNKNOWN = "fall", "unknown"
_NOTICEABLE_LEAK = 0.01


@dataclass(frozen=True)
class Finding:
    cause: str
    alarm: bool
    sentence: str


def summarise(shift: Diagnosis, with_terms: bool = True) -> list[Finding]:
    too_little = [Finding(UNKNOWN, False, f"Too little to tell: {shift.too_little}.")] if shift.too_little else []
    if shift.texts is None:
        return [*too_little, _copies(shift)]
    causes = [f for f in (_meanings(shift, with_terms), _copies(shift), _shares(shift), _texts(shift, with_terms)) if f]
    cost = {cost.cause: abs(cost.macro_f1) for cost in shift.fall.costs} if shift.fall else {}
    causes.sort(key=lambda finding: (not finding.alarm, -cost.get(finding.cause, 0) * finding.alarm))
    return [*too_little, *_fall(shift), *causes]


def _fall(shift: Diagnosis) -> list[Finding]:
    if not (fall := shift.fall):
        return []
    scores = f"{fall.reference_macro_f1:.2f} on {fall.reference} to {fall.target_macro_f1:.2f} on {shift.target}"
    if fall.ci[0] <= 0:
        way = "rises" if fall.ci[1] < 0 else "stays within chance, going"
        return [Finding(FALL, False, f"The run does not fall: macro-F1 {way} from {scores}.")]
    sentence = f"Macro-F1 falls from {scores}."
    if shift.predicted_shares and shift.shares:
        label = int(np.argmax(np.subtract(shift.predicted_shares, shift.shares.target)))
        called, true = shift.predicted_shares[label], shift.shares.target[label]
        if called - true >= 0.1:
            sentence += f" The run calls {called:.0%} of {shift.target} {shift.class_title(label)}, and {true:.0%} are."
    if (left := next(cost.macro_f1 for cost in fall.costs if cost.cause == UNEXPLAINED)) >= 0.005:
        sentence += f" {left:.2f} of the fall stays unexplained."
    return [Finding(FALL, True, sentence)]


def _alarm(shift: Diagnosis, cause: str, sentence: str) -> Finding:
    """With what the cause cost, where that is more than chance."""
    cost = next((cost for cost in shift.fall.costs if cost.cause == cause), None) if shift.fall else None
    if cost and not cost.ci[0] <= 0 <= cost.ci[1] and abs(cost.macro_f1) >= 0.005:
        sentence += f" This {'costs' if cost.macro_f1 > 0 else 'adds'} about {abs(cost.macro_f1):.2f} macro-F1."
    return Finding(cause, True, sentence)


def _meanings(shift: Diagnosis, with_terms: bool) -> Finding | None:
    if shift.too_little:
        return None
    if not shift.meanings_tested:
        lacking = shift.target if shift.shares else shift.source
        unknown = f"Whether words changed their meaning cannot be known without labels on {lacking}."
        return Finding(MEANINGS, False, f"{unknown} A few hundred, on random rows, would settle it.")
    if not shift.flips:
        return Finding(MEANINGS, False, "No word, hashtag or emoji measurably changed its meaning.")
    top = shift.flips[0]
    sentence = f"{counted(len(shift.flips), 'term')} changed meaning"
    if with_terms:
        name = shift.class_title(shift.classes.index(top.label))
        rates = f"{top.source_rate:.0%} {name} in {shift.source} and {top.target_rate:.0%} in {shift.target}"
        sentence += f": texts with {quoted(top.term)} are {rates}"
    errors = "" if shift.errors_covered is None else f" and {shift.errors_covered:.0%} of the errors"
    return _alarm(shift, MEANINGS, f"{sentence}. Such terms cover {shift.rows_covered:.0%} of {shift.target}{errors}.")


def _copies(shift: Diagnosis) -> Finding:
    copies = shift.leaks.target_in_source
    if not copies.rows:
        return Finding(COPIES, False, f"No text of {shift.target} is a copy of one in {shift.source}.")
    exact, near = counted(len(copies.exact), "copy", "copies"), counted(len(copies.near), "near copy", "near copies")
    conflicts = f"{len(copies.conflicting):,} of them with another label"
    figures = f"{shift.target} has {exact} and {near} of texts in {shift.source}, {conflicts}."
    if len(copies.rows) >= max(3, _NOTICEABLE_LEAK * shift.target_n):
        return _alarm(shift, COPIES, f"The splits leak: {figures}")
    return Finding(COPIES, False, f"Few copies: {figures}")


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.03 else f"{share:.0%}"


def _shares(shift: Diagnosis) -> Finding | None:
    if not (shares := shift.shares):
        return None
    source, target = np.array(shares.source), np.array(shares.target)
    moved = moved_class(source, target)
    label = 1 if len(source) == 2 else int(np.abs(target - source).argmax()) if moved is None else moved
    figures = (
        f"{shift.class_title(label)} is {_percent(source[label])} of {shift.source} and "
        f"{'an estimated ' if shares.estimated else ''}{_percent(target[label])} of {shift.target}"
    )
    if shares.estimated and shares.warning:
        return Finding(SHARES, False, f"The class shares are unknown: {figures}. {shares.warning}")
    if shares.changed:
        return _alarm(shift, SHARES, f"The class shares changed: {figures}. {shares.warning}".strip())
    if moved is None:
        return Finding(SHARES, False, f"The class shares are about the same: {figures}. {shares.warning}".strip())
    doubt = f"With so few labels that could be chance; more on {shift.target} would settle it."
    return Finding(SHARES, False, f"The class shares may have changed: {figures}. {doubt}")


def _texts(shift: Diagnosis, with_terms: bool) -> Finding | None:
    if not (texts := shift.texts):
        return None
    auc = f"a classifier tells the splits apart with an AUC of {texts.auc:.2f}"
    if texts.changed:
        markers = listed(marker.term for marker in texts.target_markers[:3]) if with_terms else ""
        return _alarm(shift, TEXTS, f"The texts changed: {auc}{markers and ', mostly by '}{markers}.")
    if texts.auc - texts.auc_within_classes > 0.02:
        auc += f", and {texts.auc_within_classes:.2f} within each class"
    return Finding(TEXTS, False, f"The texts look alike: {auc}, where 0.50 is chance.")
