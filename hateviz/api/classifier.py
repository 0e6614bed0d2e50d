"""A model to predict texts with, outside any workspace."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hateviz.api.base import warn
from hateviz.errors import HatevizError, counted, quoted
from hateviz.models.predictor import Predictor, prediction_columns
from hateviz.models.wrappers import reads_context
from hateviz.places import given_path
from hateviz.text.context import in_context
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.models.exporting import check_context, read_export

if TYPE_CHECKING:
    import pandas as pd


def _in_context(texts: list[str], context: Iterable[str | Sequence[str]] | None) -> list[str]:
    if context is None:
        warn("This model reads context, and was given none, so it may do worse than it scored. Pass `context`.")
    entries = [()] * len(texts) if context is None else [context] if isinstance(context, str) else list(context)
    if len(entries) != len(texts):
        raise HatevizError(
            f"There are {counted(len(texts), 'text')}, and context for {len(entries):,}. "
            "Give a list of turns for each text, empty where there are none."
        )
    by_text = [
        list(turns) if isinstance(turns, Iterable) and not isinstance(turns, str) else [turns] for turns in entries
    ]
    if non_texts := [turn for turns in by_text for turn in turns if not isinstance(turn, str)]:
        raise HatevizError(f"{quoted(non_texts[0])} in the context is not a text. Fill in missing values with ''.")
    return list(map(in_context, texts, by_text))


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

    @property
    def reads_context(self) -> bool:
        """Whether it was trained to read what came before each text."""
        return reads_context(self._predictor.model)

    def predict(self, texts: Iterable[str], context: Iterable[str | Sequence[str]] | None = None) -> "pd.DataFrame":
        """A row a text: `label` and `p_CLASS`, or for several tasks `TASK` and `p_TASK_CLASS`.

        Args:
            context: For a model that `reads_context`, an entry for each text: what came before it, as one text or as
                a list of turns, oldest first.
        """
        import pandas as pd

        batch = [texts] if isinstance(texts, str) else list(texts)
        if non_texts := [text for text in batch if not isinstance(text, str)]:
            raise HatevizError(f"{quoted(non_texts[0])} is not a text. Drop or fill in the missing values first.")
        check_context(self._predictor, context is not None)
        if self.reads_context:
            batch = _in_context(batch, context)
        with asking(warn):
            return pd.DataFrame(prediction_columns(self._predictor.tasks, self._predictor.probabilities(batch)))


def load_model(folder: str | os.PathLike[str]) -> Classifier:
    """Open a folder that `Workspace.export_run` wrote. No code in it is run."""
    return Classifier(read_export(given_path(folder))[0])
