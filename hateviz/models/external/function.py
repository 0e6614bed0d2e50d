"""A Python function, or an object such as a scikit-learn pipeline, as a model."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, counted, first_line
from hateviz.formats.predictions.values import probabilities_of
from hateviz.schema import Floats, Scores, Task, Tasks, find_task

FUNCTION = "function"
"""Stands in the place of a recipe."""


def _run_file(file: Path) -> ModuleType:
    """As it is now, whatever was imported before."""
    module = ModuleType(f"hateviz_connected_{file.stem}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(compile(file.read_bytes(), file, "exec"), module.__dict__)
    return module


def load_function(python: str, folder: str) -> object:
    """Runs the user's code. `python` is `FILE.py:NAME`, or `MODULE:NAME` for a module installed or in `folder`."""
    source, _, name = python.rpartition(":")
    if (beside := folder or str(Path(source).parent)) not in sys.path:
        sys.path.append(beside)  # last, so that no file of the user's stands in for a library
    try:
        return attrgetter(name)(importlib.import_module(source) if folder else _run_file(Path(source)))
    except (Exception, SystemExit) as error:
        raise HatevizError(f"{python} could not be loaded. {type(error).__name__}: {first_line(error)}.") from error


class FunctionModel:
    """It answers `task`, unless it returns a dict of tasks. After the first call, `tasks` says which."""

    def __init__(self, model: Any, tasks: Tasks, task: str, mapping: Mapping[str, str]) -> None:
        self._call = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
        if not callable(self._call):
            raise HatevizError("The model must be a function of a list of texts, or have a method predict.")
        owner = getattr(model, "__self__", model)  # the user may give `pipeline.predict_proba` itself
        self._columns = getattr(owner, "classes_", None) if hasattr(owner, "predict_proba") else None
        self.tasks, self._task, self._mapping = tasks, task, mapping
        self.has_probabilities, self._was_called = True, False

    def predict(self, texts: Sequence[str]) -> Scores:
        try:
            output = self._call(list(texts))
        except (Exception, SystemExit) as error:
            raise HatevizError(f"The model failed with {type(error).__name__}: {first_line(error)}.") from error
        scores = {}
        for name, values in (output if isinstance(output, Mapping) else {self._task: output}).items():
            task = find_task(self.tasks, str(name))
            scores[task.name] = self._probabilities(values, task)
            if (answers := len(scores[task.name])) != len(texts):
                raise HatevizError(f"The model gave {counted(answers, 'answer')} for {counted(len(texts), 'text')}.")
        if not scores or (self._was_called and len(scores) < len(self.tasks)):
            raise HatevizError("The model must answer the same tasks each time, and at least one.")
        self.tasks, self._was_called = tuple(task for task in self.tasks if task.name in scores), True
        return scores

    def _probabilities(self, values: Any, task: Task) -> Floats:
        """None in a list leaves that text unscored, as NaN. For a nested task, it says that the task does not apply."""
        if isinstance(values, list) and not task.parent and any(value is None for value in values):
            whole = np.full((len(values), len(task.classes)), np.nan)
            if rows := [row for row, value in enumerate(values) if value is not None]:
                whole[rows] = self._probabilities([values[row] for row in rows], task)
            return whole
        mapping = self._mapping if task.name == self._task else {}
        probabilities, are_probabilities = probabilities_of(values, task, mapping, self._columns)
        self.has_probabilities &= are_probabilities
        return probabilities
