"""Import, fetch, browse, export."""

from hateviz.ui.app import shell, sidebar
from hateviz.ui.components import filters, markup, row_list, screen
from hateviz.ui.data import (
    class_forms,
    export_forms,
    fetch_forms,
    import_forms,
    manage_forms,
    model_forms,
    predict_form,
)
from hateviz.ui.state import address
from hateviz.workspace.datasets import browsing
from hateviz.workspace.diagnostics import advice

WAYS_IN = {"import": "Import", "fetch": "Fetch"}
OF_A_DATASET = {
    "append": "Append",
    "export": "Export",
    "labels": "Label file",
    "models": "Bring a model",
    "predict": "Predict",
    "classes": "Classes",
    "manage": "Manage",
}

shell.enter()
data = sidebar.dataset()
tab = address.tabs({"browse": "Browse", **WAYS_IN, **OF_A_DATASET} if data else WAYS_IN)
if tab == "fetch":
    fetch_forms.fetch_form()
elif tab == "import" or data is None:
    import_forms.import_form()
elif tab == "browse":
    excluded = markup.link("Show them", None, filters.only(browsing.EXCLUDED), "hv-link") if data.excluded.any() else ""
    screen.lead(markup.h("{} {}", advice.contents(data), excluded), key="contents")
    screen.note(data.about)
    row_list.browser(sidebar.scope(), browsing.EVERY)
elif tab == "append":
    import_forms.append_form(data)
elif tab == "export":
    export_forms.export_form(data)
    if data.tasks:
        export_forms.run_download(sidebar.scope())
elif tab == "labels":
    import_forms.labels_form(sidebar.scope())
elif tab == "models":
    model_forms.model_forms(sidebar.scope())
elif tab == "predict":
    predict_form.predict_form(sidebar.scope())
elif tab == "classes":
    class_forms.classes_form(data, sidebar.scope().task if data.tasks else None)
else:
    manage_forms.manage_form(data)
