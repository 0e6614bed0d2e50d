"""What every group of methods shares."""

import logging
from contextlib import AbstractContextManager

from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.progress import Progress
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.datasets import vectors
from hateviz.workspace.scope import Scope, open_scope
from hateviz.workspace.storage import Storage

_log = logging.getLogger("hateviz")


class _NotGiven(str):
    """Equal to the released default, yet not the same as asking for it."""


DATASET_VECTORS = _NotGiven(DEFAULT_VECTORS)


def warn(message: str) -> None:
    if message:
        _log.warning("%s", message)


class WorkspaceBase:
    _storage: Storage
    _progress: Progress

    def _asking(self) -> AbstractContextManager[None]:
        """Around a method whose very purpose is to have the model read new texts. No other may call a connected one."""
        return asking(warn, self._progress)

    def _encoder(self, dataset: str, asked: str | None = None, *, is_used: bool = True) -> str:
        """The sentence encoder that was asked for, or else the dataset's."""
        data, asked = self._storage.dataset(dataset), None if asked is DATASET_VECTORS else asked
        if is_used and not asked:
            warn(vectors.warning(self._storage, data))
        return vectors.encoder_of(self._storage, data, asked)

    def _scope(
        self, dataset: str | None = None, run: str | None = None, task: str | None = None, split: str | None = None
    ) -> Scope:
        return open_scope(self._storage, dataset, run=run, task=task, split=split, progress=self._progress)
