"""Results of connecting a function, a server or an LLM."""

from typing import TypedDict

from hateviz.results.runs import NewRun


class ConnectedRun(NewRun):
    rows: int
    """How many of the chosen rows have a prediction. On a dry run, how many were chosen."""
    unscored: int
    """How many have none, because the model refused, named no class or could not be reached."""
    sent: int
    """How many texts were sent to an address, or on a dry run would be."""
    warnings: list[str]


class Allowed(TypedDict):
    run: str
    calls: str
    """The function, or the address and model."""
    allowed: bool


class Guideline(TypedDict):
    task: str
    guideline: str
    """Empty if the task has none."""
