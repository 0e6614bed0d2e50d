"""A job does not know which page will show its messages, so it leaves gaps where they name a control."""

import json
import re

from hateviz.naming import Naming, operation, option

_GAP = "\x1f"
"""Python counts it as white space, so `quoted` takes it out of users' text."""


class DeferredNaming(Naming):
    def option(self, name: str, value: object) -> str:
        return f"{_GAP}{json.dumps([name, value], default=str)}{_GAP}"

    def operation(self, name: str) -> str:
        return f"{_GAP}{json.dumps([name])}{_GAP}"


def filled_in(message: str) -> str:
    """With each gap named as the current front end names it."""

    def named(gap: re.Match[str]) -> str:
        name, *value = json.loads(gap[1])
        return option(name, *value) if value else operation(name)

    return re.sub(rf'{_GAP}(\[".*?\]){_GAP}', named, message)
