"""A model to predict texts with, outside any workspace."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hateviz.api.base import warn
from hateviz.errors import HatevizError, quoted
from hateviz.models.predictor import Predictor, prediction_columns
from hateviz.places import given_path
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.runs.exporting import read_export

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
        if non_texts := [text for text in batch if not isinstance(text, str)]:
            raise HatevizError(f"{quoted(non_texts[0])} is not a text. Drop or fill in the missing values first.")
        with asking(warn):
            return pd.DataFrame(prediction_columns(self._predictor.tasks, self._predictor.probabilities(batch)))


def load_model(folder: str | os.PathLike[str]) -> Classifier:
    """Open a folder that `Workspace.export_run` wrote. No code in it is run."""
    return Classifier(read_export(given_path(folder))[0])
