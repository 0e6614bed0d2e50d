"""The baseline that always answers with the most frequent class."""

from collections.abc import Iterable, Sequence

import numpy as np

from hateviz.features.state import State
from hateviz.models.base import BuiltInModel
from hateviz.models.protocol import Examples
from hateviz.models.settings import Settings
from hateviz.progress import Progress
from hateviz.schema import Scores


class Majority(BuiltInModel[Settings]):
    settings_class = Settings

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        self._counts = {}
        for task in self.tasks:
            labels = train.labels[task.name]
            self._counts[task.name] = np.bincount(labels[labels >= 0], minlength=len(task.classes)).tolist()

    def logits(self, texts: Sequence[str]) -> Scores:
        return {name: np.tile(np.log(np.add(n, 1e-9)), (len(texts), 1)) for name, n in self._counts.items()}

    def words_read(self, text: str) -> Iterable[int]:
        return ()

    def state(self) -> State:
        return State(extras={"counts": self._counts})

    def restore(self, state: State) -> None:
        self._counts = state.extras["counts"]
