"""Messages name controls and pages, not arguments and methods."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hateviz.naming import Naming

_SIDEBAR = {
    "dataset": "Dataset in the sidebar",
    "run": "Run in the sidebar",
    "task": "Task in the sidebar",
    "split": "Split in the sidebar",
    "annotator": "'Labelling as' in the sidebar",
}
_PLACES = {
    "'Import' on the Data page": ("import_data",),
    "'Append' on the Data page": ("append",),
    "'Fetch' on the Data page": ("fetch",),
    "'Export' on the Data page": ("export", "export_run"),
    "'Predict' on the Data page": ("predict",),
    "'Label file' on the Data page": ("relabel",),
    "'Bring a model' on the Data page": ("import_predictions", "add_checkpoint", "apply"),
    "'Classes' on the Data page": (
        "add_task",
        "rename_task",
        "merge_tasks",
        "add_class",
        "rename_class",
        "merge_classes",
    ),
    "'Manage' on the Data page": (
        "split",
        "set_aside",
        "remove_split",
        "purge",
        "delete_run",
        "delete_dataset",
        "vectors",
    ),
    "the Train page": ("train", "retrain"),
    "'Connect' on the Train page": ("add_model",),
    "the Overview page": ("estimate",),
    "the Errors page": ("evaluate",),
    "'Shortcuts' on the Shift page": ("shortcuts", "mark"),
    "the Relabel page": ("queue",),
}


@dataclass(frozen=True)
class ControlNaming(Naming):
    labels: Mapping[str, str] = field(default_factory=dict)
    """The form's controls, by the `Workspace` argument that each sets, or by `argument=value`."""

    def option(self, name: str, value: object) -> str:
        if label := self.labels.get(f"{name}={value}") or self.labels.get(name):
            return f"'{label}'"
        return _SIDEBAR.get(name, f"the setting '{name.replace('_', ' ')}'")

    def operation(self, name: str) -> str:
        in_terminal = f"the command `hateviz {name.replace('_', '-')}`"
        return next((place for place, names in _PLACES.items() if name in names), in_terminal)
