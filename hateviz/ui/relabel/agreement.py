"""How far the annotators agree, where each differs from the rest, and the way to their disputes."""

from functools import partial

from markupsafe import Markup

from hateviz.errors import counted, quoted
from hateviz.results.labels import Agreement, AnnotatorPair, AnnotatorScore
from hateviz.ui.components import screen
from hateviz.ui.components.markup import bar, chip, h, joined, quiet
from hateviz.ui.components.tables import Cells, table
from hateviz.workspace.labels import annotators
from hateviz.workspace.scope import Scope

_MOST_LINES = 50


def _caption(title: str, total: int) -> str:
    return title + (f", for the {_MOST_LINES} of {total:,} with the most rows" if total > _MOST_LINES else "")


def _each_annotator(scope: Scope, agreement: Agreement) -> Markup:
    task, people = scope.task, agreement["annotators"]

    def to_rows(content: object, title: str, *which: str) -> Markup:
        return screen.rows_link(content, scope, title, partial(annotators.rows_outvoted, scope, *which), "data")

    def row(person: AnnotatorScore) -> Cells:
        name, outvoted = person["name"], person["outvoted"]
        departures = (
            to_rows(
                h(
                    "{} \u2192 {} ({:,})",
                    *(chip(task, task.index(label)) for label in (way["others"], way["said"])),
                    way["n"],
                ),
                f"{name} said {quoted(way['said'])} and most others {quoted(way['others'])}",
                *(name, way["said"], way["others"]),
            )
            for way in person["departures"]
        )
        yield "Annotator", name
        yield "Rows", f"{person['n']:,}"
        yield "Same answer", quiet("no shared rows") if person["agreement"] is None else bar(person["agreement"])
        yield "Strictness", "" if person["strictness"] is None else f"{100 * person['strictness']:+.1f} points"
        yield "Outvoted", to_rows(f"{outvoted:,}", f"{name} was outvoted", name) if outvoted else "0"
        yield "The others' answer \u2192 theirs", joined(departures, Markup("<br>"))

    shown = sorted(people, key=lambda person: -person["n"])[:_MOST_LINES]
    shown.sort(key=lambda person: 2 if person["agreement"] is None else person["agreement"])
    lenient = quoted(task.title(task.index(agreement["lenient_class"] or "")))
    meaning = (
        "Each is measured against the others on the same rows. Strictness is how much more often than they an "
        f"annotator gives any class but {lenient}."
    )
    lines = table(_caption("Each annotator, least agreement first", len(people)), map(row, shown))
    return h('{}<p class="hv-quiet">{}</p>', lines, meaning)


def _each_pair(pairs: list[AnnotatorPair]) -> Markup:
    def row(pair: AnnotatorPair) -> Cells:
        yield "One", pair["first"]
        yield "The other", pair["second"]
        yield "Rows", f"{pair['n']:,}"
        yield "Same answer", bar(pair["agreement"])
        yield "Kappa", "" if pair["kappa"] is None else f"{pair['kappa']:.3f}"

    shown = sorted(pairs, key=lambda pair: -pair["n"])[:_MOST_LINES] if len(pairs) > _MOST_LINES else pairs
    return table(_caption("Each pair of annotators", len(pairs)), map(row, shown))


def draw(scope: Scope) -> None:
    agreement = annotators.measure_agreement(scope)
    if not agreement["shared_rows"] and not agreement["disputed"]:
        screen.lead("No row has been answered by two people yet.")
        advice = "Have a second person label under their own name, with overlap on."
        screen.next_step(advice, "Label with overlap", None, {"tab": None, "overlap": 1, "blind": 1})
        return
    if agreement["alpha"] is None:
        screen.lead(" ".join(agreement["warnings"]))
    else:
        hint = "Agreement beyond chance: 0 is chance, 1 is perfect, and 0.8 is usually called reliable."
        sentence = '<abbr title="{}">Krippendorff\'s alpha</abbr> is {}, on {} that two or more people answered.'
        screen.lead(h(sentence, hint, f"{agreement['alpha']:.3f}", counted(agreement["shared_rows"], "row")))
        screen.note(" ".join(agreement["warnings"]))
    if len(disputed := annotators.disputes(scope)):
        split = scope.split if scope.included[disputed].any() else scope.data.split_at(disputed[0])
        place = dict.fromkeys(["tab", "rows", "blind", "overlap"]) | {"queue": "disputed", "split": split}
        advice = f"{counted(len(disputed), 'row is', 'rows are')} disputed. Your answer in the review settles each."
        screen.next_step(advice, "Review them", None, place)
    if agreement["annotators"]:
        screen.show(_each_annotator(scope, agreement), key="annotators")
    else:
        screen.note("These votes came without names, so annotators cannot be compared.")
    if agreement["pairs"]:
        screen.show(_each_pair(agreement["pairs"]))
