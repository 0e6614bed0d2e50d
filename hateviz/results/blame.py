"""The training rows behind an answer."""

from typing import TypedDict


class BlamedRow(TypedDict):
    id: str
    text: str
    label: str | None
    """As the run learned it. None for a row whose votes were tied."""
    influence: float
    """For the method `influence`, in log-odds; for `neighbours`, a cosine. Otherwise it only ranks the rows."""
    method: str
    """`influence`, `tracin`, `stand-in`, or `neighbours` for a run that was not trained here."""
    label_now: str | None
    excluded: bool
