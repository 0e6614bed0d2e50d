"""Why this prediction?"""

from hateviz.ui.app import shell, sidebar
from hateviz.ui.inspect import one_text, whole_split
from hateviz.ui.state import address

shell.enter()
scope = sidebar.scope()
if address.tabs({"text": "One text", "split": "The whole split"}, clears=["class"]) == "text":
    one_text.draw(scope)
else:
    whole_split.draw(scope)
