"""What a server or an LLM says of one text."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from hateviz.formats.predictions.values import probabilities_of
from hateviz.schema import Floats, Task

if TYPE_CHECKING:
    from hateviz.models.external.http import Endpoint


class Answer(NamedTuple):
    scores: dict[str, float] | str | None
    """By the model's own class names; a bare class; or None, where it refused or named no class."""
    reply: str = ""
    """An LLM's own words."""


class Client(Protocol):
    url: str
    texts_per_request: int
    question: tuple[str, ...]
    """All that an answer depends on, beside the text."""

    def ask(self, endpoint: "Endpoint", texts: Sequence[str]) -> list[Answer]: ...


def probabilities_of_answers(answers: Sequence[Answer], task: Task, mapping: Mapping[str, str]) -> Floats:
    """NaN where there is no answer."""
    probabilities = np.full((len(answers), len(task.classes)), np.nan)
    for kind in (dict, str):
        if rows := [row for row, answer in enumerate(answers) if isinstance(answer.scores, kind)]:
            probabilities[rows] = probabilities_of([answers[row].scores for row in rows], task, mapping)[0]
    return probabilities
