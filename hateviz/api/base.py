"""What every group of methods shares."""

import logging
from contextlib import AbstractContextManager

from hateviz.progress import Progress
from hateviz.workspace.connections.consent import asking
from hateviz.workspace.scope import Scope, open_scope
from hateviz.workspace.storage import Storage

_log = logging.getLogger("hateviz")


def warn(message: str) -> None:
    if message:
        _log.warning("%s", message)


class WorkspaceBase:
    _storage: Storage
    _progress: Progress

    def _asking(self) -> AbstractContextManager[None]:
        """Around a method whose very purpose is to have the model read new texts. No other may call a connected one."""
        return asking(warn, self._progress)

    def _scope(
        self, dataset: str | None = None, run: str | None = None, task: str | None = None, split: str | None = None
    ) -> Scope:
        return open_scope(self._storage, dataset, run=run, task=task, split=split, progress=self._progress)
