"""What each capsule does over the split."""

from markupsafe import Markup

from hateviz.errors import counted, quoted
from hateviz.explain.capsule_profiles import CapsuleProfile, CapsuleTerm
from hateviz.ui.components import markup, screen
from hateviz.ui.components.markup import bar, chip, h, joined, quiet, table
from hateviz.workspace.diagnostics import capsules
from hateviz.workspace.scope import Scope

_MOST_BARS = 3
"""With more classes than this, a capsule has a bar only for those that it serves."""


def _terms(scope: Scope, terms: list[CapsuleTerm], where: str = "") -> Markup:
    links = (
        screen.rows_link(
            markup.term(term.term),
            scope,
            f"Sampled rows of {scope.split} with {quoted(term.term)}{where}",
            term.rows,
            css="",
        )
        for term in terms
    )
    return h('<div class="hv-terms">{}</div>', joined(links)) if terms else quiet("No word stands out.")


def _effects(scope: Scope, capsule: CapsuleProfile, strongest: float) -> Markup:
    served, lines = {each.label: each for each in capsule.serves}, []
    for label in dict.fromkeys([*served, *range(len(capsule.effects))]):
        if (effect := capsule.effects[label]) is None or (len(capsule.effects) > _MOST_BARS and label not in served):
            continue
        drawn = bar(effect / strongest, markup.colour(label), f"{effect:+z.2f}")
        if label in served:
            title = f"Rows that capsule {capsule.number} pushes most towards {scope.task.title(label)}"
            drawn = screen.rows_link(drawn, scope, title, served[label].rows, css="")
        lines.append(drawn)
    return joined(lines)


def _row(scope: Scope, capsule: CapsuleProfile, strongest: float) -> list[object]:
    evidence = (
        h(
            '<div class="hv-served" style="border-color:{}">{}</div>',
            markup.colour(served.label),
            _terms(scope, served.terms, f", predicted {scope.task.title(served.label)}"),
        )
        for served in capsule.serves
    )
    return [
        capsule.number,
        joined(h("<div>{}</div>", chip(scope.task, served.label)) for served in capsule.serves) or quiet("No class"),
        _effects(scope, capsule, strongest),
        joined(evidence),
        f"{capsule.share:.0%}",
        _terms(scope, capsule.takes),
    ]


def draw(scope: Scope) -> None:
    with screen.working("capsules") as progress:
        found = capsules.profiles(scope, progress)
    screen.lead(capsules.summary(scope, found))
    strongest = max(abs(effect or 0) for capsule in found.capsules for effect in capsule.effects) or 1
    header = ["Capsule", "Serves", "Effect by class", "Its evidence", "Share of words", "Words that it takes"]
    rows = (_row(scope, capsule, strongest) for capsule in found.capsules)
    screen.show(
        table(f"What each capsule does in {counted(found.n, 'row')} of {scope.split}", header, rows), "capsules"
    )
    if found.changed:
        text = f"The {counted(len(found.changed), 'row')} whose class routing changes"
        screen.show(
            screen.rows_link(text, scope, "Rows whose class routing changes", found.changed, "inspect"), "routed"
        )
    screen.note(
        "A class here is the one that the run gives, whether right or wrong. A capsule reads each word in its "
        "context, so a word may stand for the phrases that it occurs in."
    )
