"""What pages draw and do with, under one name: `screen.lead(...)`, `screen.action(...)`."""

from hateviz.ui.components.screen.actions import action, menu, refusals
from hateviz.ui.components.screen.clicks import rows_link, undo_append_button, undo_button
from hateviz.ui.components.screen.downloads import download
from hateviz.ui.components.screen.drawing import asset, component, first_lead, lead, next_step, note, notice, show
from hateviz.ui.components.screen.progress import working

__all__ = [
    "action",
    "asset",
    "component",
    "download",
    "first_lead",
    "lead",
    "menu",
    "next_step",
    "note",
    "notice",
    "refusals",
    "rows_link",
    "show",
    "undo_append_button",
    "undo_button",
    "working",
]
