"""How far the annotators agree, and the way to their disputes."""

from hateviz.errors import counted
from hateviz.ui.components import screen
from hateviz.ui.components.markup import bar, h, table
from hateviz.workspace.labels import annotators
from hateviz.workspace.scope import Scope


def draw(scope: Scope) -> None:
    found = annotators.measure_agreement(scope.storage, scope.data, scope.task)
    if not found["shared_rows"]:
        screen.lead("No row has been answered by two people yet.")
        screen.next_step(
            "Have a second person label under their own name, with overlap on.",
            "Label with overlap",
            None,
            {"tab": None, "overlap": 1, "blind": 1},
        )
        return
    alpha = "undefined, as only one class was used" if found["alpha"] is None else f"{found['alpha']:.3f}"
    hint = "Agreement beyond chance: 0 is chance, 1 is perfect, and 0.8 is usually called reliable."
    screen.lead(
        h(
            '<abbr title="{}">Krippendorff\'s alpha</abbr> is {}, on {} that two or more people answered.',
            hint,
            alpha,
            counted(found["shared_rows"], "row"),
        )
    )
    if disputed := list(annotators.disputes(scope.storage, scope.data, scope.task)):
        place = {
            "tab": None,
            "queue": "disputed",
            "rows": None,
            "blind": None,
            "split": scope.data.split_at(disputed[0]),
        }
        screen.next_step(
            f"{counted(len(disputed), 'row')} are disputed. Your answer in the review settles each.",
            "Review them",
            None,
            place,
        )
    rows = (
        [
            pair["first"],
            pair["second"],
            f"{pair['n']:,}",
            bar(pair["agreement"]),
            "" if pair["kappa"] is None else f"{pair['kappa']:.3f}",
        ]
        for pair in found["pairs"]
    )
    screen.show(table("Each pair of annotators", ["One", "The other", "Rows", "Same answer", "Kappa"], rows))
