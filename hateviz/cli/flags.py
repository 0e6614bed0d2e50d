"""Flags that take several values, and messages that name flags and commands, not arguments and methods."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from typer.core import TyperCommand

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
        if value in ("", "#", "|", ";"):  # a shell would not pass these on
            return f'{flag} "{value}"'
        return flag if value is None or value is True else f"{flag} {value}"

    def operation(self, name: str) -> str:
        return f"`hateviz {_COMMANDS.get(name, name.replace('_', '-'))}`"


class SeveralValues(TyperCommand):
    """After the command's arguments, `--votes a b` is `--votes a --votes b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options: dict[str, Any] = {flag: parameter for parameter in self.params for flag in parameter.opts}
        arguments = sum(parameter.param_type_name == "argument" for parameter in self.params)
        spelt_out, repeated, words = [], "", iter(args)
        for word in words:
            flag, joined, _ = word.partition("=")
            if re.match(r"-[^\d]", word):
                known = options.get(flag)
                repeated = flag if known and known.multiple else ""
                spelt_out += [word, *islice(words, bool(known and not known.is_flag and not joined))]
            else:
                spelt_out += [repeated, word] if repeated and arguments <= 0 else [word]
                arguments -= 1
        return super().parse_args(ctx, spelt_out)
