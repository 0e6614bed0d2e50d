"""The training rows to blame for the answer on Inspect. Each can be relabelled or excluded where it stands."""

from markupsafe import Markup

from hateviz.explain.blame import INFLUENCE, NEIGHBOURS
from hateviz.ui.components import markup, row_list, screen
from hateviz.ui.components.markup import bar, chip, h, joined, link, quiet
from hateviz.ui.inspect.subject import Subject
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing
from hateviz.workspace.datasets.browsing import RowSummary
from hateviz.workspace.diagnostics import blame
from hateviz.workspace.diagnostics.blame import Blame
from hateviz.workspace.scope import Scope

_AT_FIRST, _MORE = 5, 20


def _beside(found: Blame, rank: int, row: RowSummary) -> Markup:
    scope, influence, label = found.scope, float(found.influences[rank]), int(found.labels[rank])
    if found.method == NEIGHBOURS:
        parts = [quiet(f"{influence:.0%} alike")]
    else:
        figure = f"+{influence:.2f}" if found.method == INFLUENCE else ""
        parts = [bar(influence / found.influences[0], markup.colour(found.answer), figure)]
    if label != row.label and label >= 0:
        parts.append(h("{} {}", quiet("Learned as"), chip(scope.task, label)))
    if not row.excluded:
        action = {"do": "exclude", "dataset": scope.data.name, "position": row.position, "excluded": True}
        parts.append(markup.button("Exclude", action, "hv-link", "Leave this row out of the next training"))
    return h('<span class="hv-blame">{}</span>', joined(parts))


def draw(scope: Scope, subject: Subject, answer: int) -> None:
    row, most = subject.row, _MORE if address.get("blamed") else _AT_FIRST
    with screen.refusals():
        with screen.working("blame") as progress:
            found = blame.of_text(scope, subject.edited, answer, most, row.position if row else None, progress)
        is_mistake = row and subject.is_as_stored and 0 <= row.label != answer == row.predicted
        title = "The training rows to blame for {}" if is_mistake else "The training rows that push towards {}"
        title = "The nearest training rows labelled {}" if found.method == NEIGHBOURS else title
        rows = browsing.row_summaries(scope, found.positions)
        beside = {each.position: _beside(found, rank, each) for rank, each in enumerate(rows)}
        ways = [
            link(f"Show {_MORE}", None, {"blamed": _MORE}, "hv-link") if len(rows) == most == _AT_FIRST else "",
            screen.rows_link("Send to Relabel", scope, "Rows to blame", found.positions, "relabel") if rows else "",
        ]
        screen.show(
            h(
                '<h4>{}</h4><p class="hv-quiet">{}</p>{}<div class="hv-pager">{}</div>',
                h(title, chip(scope.task, answer)),
                " ".join([blame.MEANINGS[found.method] if rows else "None was found.", *found.notes]),
                row_list.rows_markup(scope, rows, {}, beside),
                joined(ways),
            ),
            key="blame",
        )
