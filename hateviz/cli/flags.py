"""Messages name flags and commands, not arguments and methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hateviz.naming import Naming

_COMMANDS = {
    "import_data": "import",
    "add_task": "task add",
    "rename_task": "task rename",
    "merge_tasks": "task merge",
    "add_class": "class add",
    "rename_class": "class rename",
    "merge_classes": "class merge",
}


@dataclass(frozen=True)
class FlagNaming(Naming):
    parameters: Mapping[str, Any]
    """The running command's. Each has the name of the `Workspace` argument that it sets."""

    def option(self, name: str, value: object) -> str:
        parameter = self.parameters.get(name)
        if parameter is not None and parameter.param_type_name == "argument":
            return str(parameter.metavar or name.upper())
        flag = max(parameter.opts, key=len) if parameter else f"--{name.replace('_', '-')}"
        if value is False:
            return f"--no-{flag.removeprefix('--')}"
        if isinstance(value, Mapping):
            return " ".join(f"{flag} {key}={item}" for key, item in value.items())
        return flag if value is None or value is True else f"{flag} {value}"

    def operation(self, name: str) -> str:
        return f"`hateviz {_COMMANDS.get(name, name.replace('_', '-'))}`"
