"""A diagnosis in sentences, the most important first."""

from dataclasses import dataclass

import numpy as np

from hateviz.analysis.shift.costs import COPIES, MEANINGS, SHARES, TEXTS, UNEXPLAINED
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.errors import counted, listed, quoted
from hateviz.schema import spoken

FALL, UNKNOWN = "fall", "unknown"
_NOTICEABLE_LEAK = 0.01


@dataclass(frozen=True)
class Finding:
    cause: str
    alarm: bool
    sentence: str


def summarise(found: Diagnosis, with_terms: bool = True) -> list[Finding]:
    too_little = [Finding(UNKNOWN, False, f"Too little to tell: {found.too_little}.")] if found.too_little else []
    if found.texts is None:
        return [*too_little, _copies(found)]
    causes = [f for f in (_meanings(found, with_terms), _copies(found), _shares(found), _texts(found, with_terms)) if f]
    cost = {cost.cause: abs(cost.macro_f1) for cost in found.fall.costs} if found.fall else {}
    causes.sort(key=lambda finding: (not finding.alarm, -cost.get(finding.cause, 0) * finding.alarm))
    return [*too_little, *_fall(found), *causes]


def _fall(found: Diagnosis) -> list[Finding]:
    if not (fall := found.fall):
        return []
    scores = f"{fall.reference_macro_f1:.2f} on {fall.reference} to {fall.target_macro_f1:.2f} on {found.target}"
    if fall.ci[0] <= 0:
        way = "rises" if fall.ci[1] < 0 else "stays within chance, going"
        return [Finding(FALL, False, f"The run does not fall: macro-F1 {way} from {scores}.")]
    habit = ""
    if found.predicted_shares and found.shares:
        label = int(np.argmax(np.subtract(found.predicted_shares, found.shares.target)))
        called, true = found.predicted_shares[label], found.shares.target[label]
        if called - true >= 0.1:
            habit = (
                f" The run calls {called:.0%} of {found.target} {quoted(spoken(found.task, found.classes[label]))}, "
                f"and {true:.0%} are."
            )
    left = next(cost.macro_f1 for cost in fall.costs if cost.cause == UNEXPLAINED)
    rest = f" {left:.2f} of the fall stays unexplained." if left >= 0.005 else ""
    return [Finding(FALL, True, f"Macro-F1 falls from {scores}.{habit}{rest}")]


def _price(found: Diagnosis, cause: str) -> str:
    cost = next((cost for cost in found.fall.costs if cost.cause == cause), None) if found.fall else None
    if cost is None or cost.ci[0] <= 0 <= cost.ci[1] or abs(cost.macro_f1) < 0.005:
        return ""
    return f" This {'costs' if cost.macro_f1 > 0 else 'adds'} about {abs(cost.macro_f1):.2f} macro-F1."


def _meanings(found: Diagnosis, with_terms: bool) -> Finding | None:
    if found.too_little:
        return None
    if not found.meanings_tested:
        lacking = found.target if found.shares else found.source
        return Finding(
            MEANINGS,
            False,
            f"Whether words changed their meaning cannot be known without labels on {lacking}. "
            "A few hundred, on random rows, would settle it.",
        )
    if not found.flips:
        return Finding(MEANINGS, False, "No word, hashtag or emoji measurably changed its meaning.")
    top = found.flips[0]
    sentence = f"{counted(len(found.flips), 'term')} changed meaning"
    if with_terms:
        rates = (
            f"{top.source_rate:.0%} {quoted(spoken(found.task, top.label))} in {found.source} and "
            f"{top.target_rate:.0%} in {found.target}"
        )
        sentence += f": texts with {quoted(top.term)} are {rates}"
    errors = "" if found.errors_covered is None else f" and {found.errors_covered:.0%} of the errors"
    return Finding(
        MEANINGS,
        True,
        f"{sentence}. Such terms cover {found.rows_covered:.0%} of {found.target}{errors}.{_price(found, MEANINGS)}",
    )


def _copies(found: Diagnosis) -> Finding:
    exact, near, conflicting = found.leaks.target_in_source.counts().values()
    if not exact + near:
        return Finding(COPIES, False, f"No text of {found.target} is a copy of one in {found.source}.")
    alarm = exact + near >= max(3, _NOTICEABLE_LEAK * found.target_n)
    sentence = (
        f"{'The splits leak: ' if alarm else 'Few copies: '}{found.target} has {counted(exact, 'copy', 'copies')} and "
        f"{counted(near, 'near copy', 'near copies')} of texts in {found.source}, {conflicting:,} of them with "
        f"another label."
    )
    return Finding(COPIES, alarm, sentence + _price(found, COPIES) if alarm else sentence)


def _shares(found: Diagnosis) -> Finding | None:
    if not (shares := found.shares):
        return None
    moves = np.abs(np.subtract(shares.target, shares.source))
    label = 1 if len(moves) == 2 else int(moves.argmax())
    figures = (
        f"{quoted(spoken(found.task, found.classes[label]))} is {shares.source[label]:.0%} of {found.source} and "
        f"{'an estimated ' if shares.estimated else ''}{shares.target[label]:.0%} of {found.target}"
    )
    if shares.estimated and shares.warning:
        return Finding(SHARES, False, f"The class shares are unknown: {figures}. {shares.warning}")
    if shares.changed:
        return Finding(SHARES, True, f"The class shares changed: {figures}.{_price(found, SHARES)}")
    return Finding(SHARES, False, f"The class shares are about the same: {figures}.")


def _texts(found: Diagnosis, with_terms: bool) -> Finding | None:
    if not (texts := found.texts):
        return None
    if texts.changed:
        by = (
            f", mostly by {listed(m.term for m in texts.target_markers[:3])}"
            if with_terms and texts.target_markers
            else ""
        )
        return Finding(
            TEXTS,
            True,
            f"The texts changed: a classifier tells the splits apart with an AUC of "
            f"{texts.auc:.2f}{by}.{_price(found, TEXTS)}",
        )
    beyond = (
        f", and {texts.auc_within_classes:.2f} within each class" if texts.auc - texts.auc_within_classes > 0.02 else ""
    )
    return Finding(
        TEXTS,
        False,
        f"The texts look alike: a classifier tells the splits apart with an AUC of {texts.auc:.2f}{beyond}, where "
        f"0.50 is chance.",
    )
