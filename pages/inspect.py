"""Why this prediction?"""

from hateviz.ui import address, inspection, shell, sidebar, whole_split

shell.enter()
view = sidebar.view()
if address.tabs({"text": "One text", "split": "The whole split"}, clears=["class"]) == "text":
    inspection.one_text(view)
else:
    whole_split.draw(view)
