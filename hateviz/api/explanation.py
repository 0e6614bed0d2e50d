"""An explanation as the API returns it."""

import os
from typing import Any

from hateviz.errors import HatevizError, quoted
from hateviz.explain import figure
from hateviz.explain.results import TextExplanation
from hateviz.formats.files import atomic_write
from hateviz.places import given_path


class Explanation:
    """Why a run said what it said about one text. A notebook shows it as a figure."""

    def __init__(self, _explanation: TextExplanation) -> None:
        self._explanation = _explanation

    def to_dict(self) -> dict[str, Any]:
        """As `hateviz explain --json` prints it. `tokens` are the first method's; `methods` holds every method's."""
        explanation, by_method = self._explanation, {}
        for row in explanation.rows:
            tokens: list[dict[str, Any]] = [
                {"text": token.text, "start": token.start, "end": token.end, "score": score, "read": token.read}
                for token, score in zip(explanation.tokens, row.scores, strict=True)
            ]
            for entry, capsules in zip(tokens, row.routing.couplings[-1] if row.routing else [], strict=False):
                entry["capsules"] = capsules
            by_method[row.method] = {
                "tokens": tokens,
                "fall": row.verdict and row.verdict.fall,
                "random_fall": row.verdict and row.verdict.random_fall,
                "convergence_error": row.convergence_error,
            }
        first = explanation.rows[0].method
        return {
            "predicted": explanation.predicted,
            "class": explanation.explained,
            "probabilities": dict(zip(explanation.classes, explanation.probabilities, strict=True)),
            "method": first,
            **by_method[first],
            **({"methods": by_method} if len(by_method) > 1 else {}),
            "parts": [
                {"name": part.name, "log_odds": part.log_odds, "probability": part.probability}
                for part in explanation.parts
            ],
            "warnings": [row.note for row in explanation.rows if row.note],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a stand-alone figure: .html or .svg."""
        target = given_path(path)
        if (draw := {".html": figure.page, ".svg": figure.svg}.get(target.suffix.lower())) is None:
            raise HatevizError(f"A figure cannot be saved as {quoted(target.name)}. End the name in .html or .svg.")
        with atomic_write(target) as draft:
            draft.write_text(draw(self._explanation), encoding="utf-8")

    def _repr_html_(self) -> str:
        return figure.fragment(self._explanation)
