"""A diagnosis in sentences, the most important first."""

from dataclasses import dataclass, replace

import numpy as np

from hateviz.analysis.shift.costs import CAUSES, COPIES, GUIDELINE, MEANINGS, NOISE, SHARES, TEXTS, UNEXPLAINED
from hateviz.analysis.shift.diagnosis import Diagnosis
from hateviz.analysis.shift.labelling import MOST_CLASSES, Guideline, Labelling, Ranking
from hateviz.analysis.shift.shares import moved_class
from hateviz.errors import counted, listed, quoted

FALL, UNKNOWN = "fall", "unknown"
NOTICEABLE_COST = 0.01
_NOTICEABLE_LEAK = 0.01
_WIDE_MOVE, _WIDE_NOISE = 0.08, 0.3
"""Where changes as large as these could go unseen, the summary says so."""


@dataclass(frozen=True)
class Finding:
    cause: str
    alarm: bool
    sentence: str


def summarise(shift: Diagnosis, with_terms: bool = True) -> list[Finding]:
    too_little = [Finding(UNKNOWN, False, f"Too little to tell: {shift.too_little}.")] if shift.too_little else []
    if shift.texts is None:
        return [*too_little, _copies(shift)]
    causes = [
        f for f in (_meanings(shift, with_terms), _copies(shift), *_labels(shift), _texts(shift, with_terms)) if f
    ]
    costs = {cost.cause: cost.macro_f1 for cost in shift.fall.costs} if shift.fall else {}

    def rank(finding: Finding) -> tuple[bool, bool, float]:
        """What costs comes before what adds to the score, however much that is."""
        cost = costs.get(finding.cause, 0) * finding.alarm
        return not finding.alarm, cost < NOTICEABLE_COST, -abs(cost)

    return [*too_little, *_fall(shift), *sorted(causes, key=rank), *_limits(shift)]


def causes_of(findings: list[Finding]) -> list[str]:
    return [finding.cause for finding in findings if finding.alarm and finding.cause in CAUSES]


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
        sentence += f" {left:.2f} of the fall stays unexplained"
        few_alike = shift.texts and shift.texts.changed and left >= 0.03 and not _labels_hold(shift.labelling)
        sentence += ": too few texts are alike to tell new topics from other labels." if few_alike else "."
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
    if not shift.representative:
        return Finding(SHARES, False, f"The class shares are unknown: {figures}. {shares.warning}")
    if shift.shares_are_a_cause and not shares.changed:
        return _alarm(shift, SHARES, f"The class shares changed, though the labelling hides it: {figures}.")
    if shares.changed and not shift.shares_are_a_cause:
        return Finding(SHARES, False, f"The class shares only follow the labels: {figures}. {shares.warning}".strip())
    if shares.changed:
        return _alarm(shift, SHARES, f"The class shares changed: {figures}. {shares.warning}".strip())
    if moved is None:
        return Finding(SHARES, False, f"The class shares are about the same: {figures}. {shares.warning}".strip())
    doubt = f"With so few labels that could be chance; more on {shift.target} would settle it."
    return Finding(SHARES, False, f"The class shares may have changed: {figures}. {doubt}")


def _labels(shift: Diagnosis) -> list[Finding]:
    """The class shares, the guideline and noise. Whatever of them is no cause is told beside what is."""
    if not (shares := _shares(shift)):
        return []
    if not (labelling := shift.labelling):
        return [shares]
    found = [_guideline(shift, labelling)] * labelling.guideline_changed + [
        _noise(shift, labelling)
    ] * labelling.is_noisier
    if not found:
        return [replace(shares, sentence=f"{shares.sentence} {no_change_of_labelling(shift, labelling)}")]
    if shares.alarm:
        return [shares, *found]
    return [replace(found[0], sentence=f"{found[0].sentence} {shares.sentence}"), *found[1:]]


def _on_like_texts(shift: Diagnosis, labelling: Labelling) -> str:
    if not (shift.texts and shift.texts.changed):
        return ""
    rows = f"about {labelling.like_rows:,} rows that read like {shift.source}"
    return f" The texts changed too, so this rests on {rows}, and assumes that they differ in nothing else."


def _guideline(shift: Diagnosis, labelling: Labelling) -> Finding:
    name, now = shift.class_title(labelling.label), labelling.share
    moved = f"like texts are {_percent(np.clip(now - labelling.moved, 0, 1))} {name} by the labels of {shift.source}"
    moved += f" and {_percent(now)} by those of {shift.target}"
    cues = f"the labels of {shift.target} follow other cues than those of {shift.source}, as under another definition"
    if labelling.ranking == Ranking.OTHER_CUES:
        evidence = f"{cues}, and {moved}" if labelling.guideline == Guideline.MOVED else cues
    else:
        evidence = moved + (", while their ranking holds" if surely_holds(labelling) else "")
    doubt = f" {_weaker(labelling)}" if labelling.ranking == Ranking.UNCLEAR else ""
    if labelling.ranking_lost_ci[0] >= 1:
        doubt += " The labels even run against the texts, so check that the classes are matched rightly."
    finding = _alarm(shift, GUIDELINE, f"The guideline seems to have changed: {evidence}.")
    return replace(finding, sentence=finding.sentence + _on_like_texts(shift, labelling) + doubt)


def _labels_hold(labelling: Labelling | None) -> bool:
    return labelling is not None and labelling.ranking == Ranking.HOLDS and not _unseen(labelling)


def surely_holds(labelling: Labelling) -> bool:
    return labelling.ranking == Ranking.HOLDS and labelling.ranking_lost_ci[1] < _WIDE_NOISE


def _noise(shift: Diagnosis, labelling: Labelling) -> Finding:
    low, high = labelling.ranking_lost_ci
    amount = f"{labelling.ranking_lost:.0%} of them ({max(low, 0):.0%} to {high:.0%})"
    sentence = f"The labels of {shift.target} seem noisier: they follow the texts as if {amount} were drawn at random."
    finding = _alarm(shift, NOISE, sentence)
    other = " Labels that follow something which words do not show would look the same; a second annotator would tell."
    return replace(finding, sentence=finding.sentence + other)


def _weaker(labelling: Labelling) -> str:
    return (
        f"On like texts the labels are {labelling.ranking_lost:.0%} less predictable. The data cannot tell whether "
        "they are noisier or follow cues that are new; a second annotator would."
    )


def no_change_of_labelling(shift: Diagnosis, labelling: Labelling) -> str:
    if labelling.ranking == Ranking.UNCLEAR:
        return _weaker(labelling)
    if labelling.guideline == Guideline.OR_SHARES:
        return (
            "The data cannot tell other class shares from another guideline here. "
            f"Having some rows of {shift.source} labelled as {shift.target} was would settle it."
        )
    if shift.audit_n is None and (unseen := _unseen(labelling)):
        return f"No other guideline and no noise shows, but these labels cannot rule out {unseen}."
    if shift.shares_are_a_cause and shift.audit_n is None:
        return "The texts moved with them, as they would not under another guideline."
    return "No other guideline and no noise shows."


def _unseen(labelling: Labelling) -> str:
    move, noise = max(map(abs, labelling.moved_ci)), labelling.ranking_lost_ci[1]
    unseen = [f"a guideline that moves {100 * move:.0f} labels in 100"] * (
        move >= _WIDE_MOVE and not labelling.guideline_changed
    ) + [f"noise in {noise:.0%} of the labels"] * (noise >= _WIDE_NOISE and labelling.ranking == Ranking.HOLDS)
    return ", or ".join(unseen)


def why_not_judged(shift: Diagnosis) -> str:
    """Why nothing is said of the guideline and noise."""
    if not shift.meanings_tested:
        return "they need labels on both splits"
    if not shift.representative:
        return f"a queue picked the labelled rows of {shift.target}, and only an audit's would stand for it"
    if len(shift.classes) > MOST_CLASSES:
        return f"the task has more than {MOST_CLASSES} classes"
    return f"too few labelled texts are alike, or a quick classifier learns too little from {shift.source}"


def _limits(shift: Diagnosis) -> list[Finding]:
    """What the labels at hand cannot yet tell."""
    if not shift.meanings_tested:
        return []
    if not shift.labelling:
        return [Finding(UNKNOWN, False, f"The guideline and noise cannot be judged: {why_not_judged(shift)}.")]
    if shift.audit_n is None:
        return []
    sentence = f"A sample of {shift.audit_n:,} labels can show a change of meaning only in a common term."
    if unseen := _unseen(shift.labelling):
        sentence += f" It cannot yet rule out {unseen}. Four times as many labels would about halve the margin."
    return [Finding(UNKNOWN, False, sentence)]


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
