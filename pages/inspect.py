"""Why this prediction?"""

from hateviz.ui.app import shell, sidebar
from hateviz.ui.inspect import capsules, one_text, whole_split
from hateviz.ui.state import address
from hateviz.workspace.diagnostics.capsules import has_capsules

shell.enter()
scope = sidebar.scope()
views = {"text": "One text", "split": "The whole split"} | ({"capsules": "Capsules"} if has_capsules(scope) else {})
view = address.tabs(views, clears=["class"])
{"text": one_text, "split": whole_split, "capsules": capsules}[view].draw(scope)
