"""Asking what one task's classes mean in another."""

from hateviz.schema import Task
from hateviz.ui.components import markup
from hateviz.ui.state import address


def ask(theirs: Task, ours: Task) -> dict[str, str]:
    """At first a class means the one of its name, or else the one in its place."""
    return {
        name: address.select(
            markup.plain(f"Its {name} means"),
            f"means-{name}",
            ours.classes,
            name if name in ours.classes else ours.classes[min(index, len(ours.classes) - 1)],
            width=200,
        )
        for index, name in enumerate(theirs.classes)
    }
