"""Import, fetch, browse, export."""

import streamlit as st

from hateviz.ui import (
    address,
    editing,
    exports,
    imports,
    managing,
    outside_models,
    public_data,
    rowlist,
    screen,
    shell,
    sidebar,
)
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
    public_data.fetch_form()
elif tab == "import" or data is None:
    imports.import_form()
elif tab == "browse":
    screen.lead(advice.contents(data))
    screen.note(data.about)
    rowlist.browser(sidebar.view(), browsing.EVERY)
elif tab == "export":
    exports.export_form(data)
    if data.tasks:
        exports.run_download(sidebar.view())
elif tab == "labels":
    imports.labels_form(sidebar.view())
elif tab == "models":
    outside_models.model_forms(sidebar.view())
elif tab == "classes":
    editing.classes_form(data, sidebar.view().task if data.tasks else None)
else:
    managing.manage_form(data, st.session_state["chosen"]["split"])
