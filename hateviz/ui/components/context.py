"""What came before a text, drawn above it."""

from markupsafe import Markup

from hateviz.errors import counted
from hateviz.text.context import Turns
from hateviz.ui.components.markup import h, joined, tweet


def above(turns: Turns, most_characters: int = 200, most_turns: int = 4) -> Markup:
    """The last turns, oldest first. Empty for a row without context."""
    lines = [h("<small>{}</small>{}", heading, tweet(turn, most_characters)) for heading, turn in turns[-most_turns:]]
    if earlier := len(turns) - len(lines):
        lines.insert(0, h("<small></small><span>\u2026 {}</span>", counted(earlier, "earlier turn")))
    return h('<div class="hv-context">{}</div>', joined(lines)) if lines else Markup()
