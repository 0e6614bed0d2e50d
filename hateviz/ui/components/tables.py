"""Tables whose cells come with their headings, so that a column which does not apply is left out in one place."""

from collections.abc import Iterable, Iterator

from markupsafe import Markup

from hateviz.ui.components import markup

Cells = Iterator[tuple[object, object]]


def table(title: object, rows: Iterable[Cells]) -> Markup:
    filled = [list(row) for row in rows]
    header = [heading for heading, _ in filled[0]] if filled else []
    return markup.table(title, header, ([cell for _, cell in row] for row in filled))
