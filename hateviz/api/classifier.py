"""The public objects that stand on their own: a loaded model, and an explanation."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hateviz.errors import HatevizError, quoted
from hateviz.explain import figure
from hateviz.explain.results import TextExplanation
from hateviz.formats.files import atomic_write
from hateviz.models.base import prediction_columns
from hateviz.models.checkpoint import load_checkpoint
from hateviz.models.predictor import Predictor, identity_class_maps
from hateviz.places import given_path

if TYPE_CHECKING:
    import pandas as pd


class Classifier:
    """A trained model outside any workspace. `load_model` makes one."""

    def __init__(self, _predictor: Predictor) -> None:
        self._predictor = _predictor

    @property
    def tasks(self) -> dict[str, list[str]]:
        """Each task's classes."""
        return {
            task.name: list(task.classes) for task in self._predictor.tasks if task.name in self._predictor.class_maps
        }

    def predict(self, texts: Iterable[str]) -> "pd.DataFrame":
        """A row a text: `label` and `p_CLASS`, or for several tasks `TASK` and `p_TASK_CLASS`."""
        import pandas as pd

        batch = [texts] if isinstance(texts, str) else list(texts)
        if strangers := [text for text in batch if not isinstance(text, str)]:
            raise HatevizError(f"{quoted(strangers[0])} is not a text. Drop or fill in the missing values first.")
        return pd.DataFrame(prediction_columns(self._predictor.tasks, self._predictor.probabilities(batch)))


def load_model(folder: str | os.PathLike[str]) -> Classifier:
    """Open a folder that `export-run` wrote. No code in it is run."""
    model = load_checkpoint(given_path(folder))
    return Classifier(Predictor(model, model.tasks, identity_class_maps(model.tasks)))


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
