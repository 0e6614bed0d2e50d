"""An explanation as the API returns it."""

import os

from hateviz.explain import figure
from hateviz.explain.attributions import LocalExplanation
from hateviz.results.explanations import ExplanationResult


class Explanation:
    """Why a run said what it said about one text. A notebook shows it as a figure."""

    def __init__(self, _explanation: LocalExplanation) -> None:
        self._explanation = _explanation

    def to_dict(self) -> ExplanationResult:
        """As `hateviz explain --json` prints it. `tokens` are the first method's; `methods` holds every method's."""
        return self._explanation.to_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a stand-alone figure: .html or .svg."""
        from hateviz.workspace.diagnostics import explanations  # `load_model` does without the store

        explanations.save_figure(self._explanation, path)

    def _repr_html_(self) -> str:
        return str(figure.fragment(self._explanation))
