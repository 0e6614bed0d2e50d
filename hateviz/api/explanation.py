"""An explanation as the API returns it."""

import os

from hateviz.explain.figure import Figure
from hateviz.results.explanations import ExplanationResult


class Explanation:
    """Why a run said what it said about one text. A notebook shows it as a figure."""

    def __init__(self, _explanation: Figure) -> None:
        self._figure = _explanation

    def to_dict(self) -> ExplanationResult:
        """As `hateviz explain --json` prints it. `tokens` are the first method's; `methods` holds every method's."""
        return self._figure.to_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a stand-alone figure: .html or .svg."""
        from hateviz.workspace.diagnostics import explanations  # `load_model` does without the store

        explanations.save_figure(self._figure, path)

    def _repr_html_(self) -> str:
        return str(self._figure.fragment())
