"""How far the annotators agree, and the way to their disputes."""

from hateviz.errors import counted
from hateviz.ui.components import screen
from hateviz.ui.components.markup import bar, h, table
from hateviz.workspace.labels import annotators
from hateviz.workspace.scope import Scope


def draw(scope: Scope) -> None:
    agreement = annotators.measure_agreement(scope)
    if not agreement["shared_rows"]:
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
    if disputed := list(annotators.disputes(scope)):
        place = dict.fromkeys(["tab", "rows", "blind", "overlap"]) | {
            "queue": "disputed",
            "split": scope.data.split_at(disputed[0]),
        }
        advice = f"{counted(len(disputed), 'row is', 'rows are')} disputed. Your answer in the review settles each."
        screen.next_step(advice, "Review them", None, place)
    rows = (
        [
            pair["first"],
            pair["second"],
            f"{pair['n']:,}",
            bar(pair["agreement"]),
            "" if pair["kappa"] is None else f"{pair['kappa']:.3f}",
        ]
        for pair in agreement["pairs"]
    )
    screen.show(table("Each pair of annotators", ["One", "The other", "Rows", "Same answer", "Kappa"], rows))
