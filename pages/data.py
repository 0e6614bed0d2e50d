"""Import, fetch, browse, export."""

import streamlit as st

from hateviz.ui import address, bringing, keeping, rowlist, screen, shell, sidebar
from hateviz.workspace import advice, browsing

WAYS_IN = {"import": "Import", "fetch": "Fetch"}
OF_A_DATASET = {
    "export": "Export",
    "labels": "Label file",
    "models": "Bring a model",
    "classes": "Classes",
    "manage": "Manage",
}

shell.enter()
data = sidebar.dataset()
tab = address.tabs({"browse": "Browse", **WAYS_IN, **OF_A_DATASET} if data else WAYS_IN)
if tab == "fetch":
    bringing.fetch_form()
elif tab == "import" or data is None:
    bringing.import_form()
elif tab == "browse":
    screen.lead(advice.contents(data))
    screen.note(data.about)
    rowlist.browser(sidebar.view(), browsing.EVERY)
elif tab == "export":
    keeping.export_form(data)
    if data.tasks:
        keeping.run_download(sidebar.view())
elif tab == "labels":
    bringing.labels_form(sidebar.view())
elif tab == "models":
    bringing.model_forms(sidebar.view())
elif tab == "classes":
    keeping.classes_form(data, sidebar.view().task if data.tasks else None)
else:
    keeping.manage_form(data, st.session_state["chosen"]["split"])
