"""A Python function, or an object such as a scikit-learn pipeline, as a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from hateviz.errors import HatevizError, counted, first_line
from hateviz.formats.predictions.values import probabilities_of
from hateviz.naming import option
from hateviz.schema import Scores, Task, Tasks, find_task

FUNCTION = "function"
"""Stands in the place of a recipe."""


class FunctionModel:
    """It answers `task`, unless it returns a dict of tasks. A call on the `sample` texts shows which."""

    def __init__(self, model: Any, tasks: Tasks, task: Task, mapping: Mapping[str, str], sample: Sequence[str]) -> None:
        self._call = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
        if not callable(self._call):
            raise HatevizError(f"{option('predict')} must be a function of a list of texts, or have such a method.")
        self._columns = getattr(model, "classes_", None) if hasattr(model, "predict_proba") else None
        self._all_tasks, self._task, self._mapping = tasks, task, mapping
        scores, self.has_probabilities = self._answers(sample)
        self.tasks = tuple(candidate for candidate in tasks if candidate.name in scores)

    def predict(self, texts: Sequence[str]) -> Scores:
        return self._answers(texts)[0]

    def _answers(self, texts: Sequence[str]) -> tuple[Scores, bool]:
        try:
            output = self._call(list(texts))
        except Exception as error:
            raise HatevizError(f"The model failed with {type(error).__name__}: {first_line(error)}.") from error
        scores, has_probabilities = {}, True
        for name, values in (output if isinstance(output, Mapping) else {self._task.name: output}).items():
            task = find_task(self._all_tasks, str(name))
            mapping = self._mapping if task == self._task else {}
            scores[task.name], are_probabilities = probabilities_of(values, task, mapping, self._columns)
            has_probabilities &= are_probabilities
            if (answers := len(scores[task.name])) != len(texts):
                raise HatevizError(f"The model gave {counted(answers, 'answer')} for {counted(len(texts), 'text')}.")
        return scores, has_probabilities
