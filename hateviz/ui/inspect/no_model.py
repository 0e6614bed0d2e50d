"""What Inspect says where there is no model to explain."""

from hateviz.errors import quoted
from hateviz.ui.components import screen
from hateviz.ui.components.markup import h, joined, link
from hateviz.ui.inspect import subject
from hateviz.ui.state import address
from hateviz.workspace.diagnostics import explanations
from hateviz.workspace.scope import Scope

_MOST_OFFERED = 8


def draw(scope: Scope, text: str = "") -> None:
    if scope.run:
        why = f"{quoted(scope.run.name)} holds only predictions. Explaining them needs the model that made them."
        screen.next_step(why, "Bring the model", "data", {"tab": "models"})
    elif text and (runs := explanations.runs_of_other_datasets(scope)[:_MOST_OFFERED]):
        place = subject.FIRST_ROW | subject.typing(text)
        links = joined(
            (
                link(run.name, "inspect", address.of_dataset(run.dataset) | place | {"run": run.name}, "hv-link")
                for run in runs
            ),
            ", ",
        )
        screen.notice(
            h("{} has no run of its own. Explain this text with {}.", quoted(scope.data.name), links), key="runs"
        )
    else:
        screen.next_step("There is no run to explain yet.", "Train one", "train")
