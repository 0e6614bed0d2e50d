"""A function, a server or an LLM as a model. Where it gives a text no class, the text's probabilities are NaN."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hateviz.errors import HatevizError
from hateviz.features.state import State, digest
from hateviz.models.external.answers import Answer, Client, probabilities_of_answers
from hateviz.models.external.function import FunctionModel, load_function
from hateviz.models.external.llm import LlmClient
from hateviz.models.external.server import ServerClient
from hateviz.models.protocol import Model
from hateviz.models.settings import Settings
from hateviz.models.wrappers import unwrap
from hateviz.schema import Scores, Tasks, find_task
from hateviz.store.datasets import Dataset
from hateviz.workspace.connections import consent, kept_answers, permissions
from hateviz.workspace.connections.connection import Connection, file_hash
from hateviz.workspace.storage import Storage

_BATCH = 2000
_FEW, _MOST_REMEMBERED = 200, 20_000


class OnRequest:
    """It is given all the texts of a piece of work at once, so that it can say how many there are."""

    def __init__(self, storage: Storage, data: Dataset, connection: Connection, tasks: Tasks) -> None:
        self.storage, self.data, self.connection, self.tasks = storage, data, connection, tasks
        self.has_probabilities = True


class _Saved:
    """A checkpoint holds only its classes, and any threshold or adaptation. The connection is in the run."""

    settings = Settings()
    notes: dict[str, Any] = {}  # noqa: RUF012 - never changed

    def state(self) -> State:
        return State()

    def restore(self, state: State) -> None:
        pass


class Function(OnRequest):
    """Its answers are free, so it remembers only a few, which let Inspect be drawn again without it."""

    given: object = None

    @cached_property
    def _remembered(self) -> dict[str, Scores]:
        return {}

    @cached_property
    def _function(self) -> FunctionModel:
        return FunctionModel(self._load(), self.tasks, self.connection.task, self.connection.mapping)

    def _load(self) -> object:
        return self.given

    def _check_allowed(self) -> None:
        pass

    def predict(self, texts: Sequence[str]) -> Scores:
        if len(texts) > _FEW:
            return self._call(texts)
        known = {text: scores for text in texts if (scores := self._remembered.get(text))}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            scores = self._call(new)
            known |= {text: {task: p[[row]] for task, p in scores.items()} for row, text in enumerate(new)}
            if len(self._remembered) > _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered.update(known)
        return _joined([known[text] for text in texts])

    def _call(self, texts: Sequence[str]) -> Scores:
        self._check_allowed()
        progress, parts = consent.before_calling(self.connection.target, len(texts)), []
        for start in range(0, len(texts), _BATCH):
            progress(start / len(texts), "Predicting")
            parts.append(self._function.predict(texts[start : start + _BATCH]))
        self.tasks, self.has_probabilities = self._function.tasks, self._function.has_probabilities
        return _joined(parts)


class ImportedFunction(Function, _Saved):
    def _check_allowed(self) -> None:
        permissions.require(self.storage, self.connection.target)

    def _load(self) -> object:
        if file_hash(file := self.connection.file) != self.connection.sha256:
            raise HatevizError(
                f"{file} has changed since this run was made, so it may be another model now. Add it as a new run."
            )
        return load_function(self.connection.python, self.connection.folder)


class Remote(OnRequest, _Saved):
    @cached_property
    def _client(self) -> Client:
        connection = self.connection
        if connection.chat:
            return LlmClient(connection.chat, connection.chat_model, connection.policy, self.tasks[0])
        return ServerClient(connection.url)

    @cached_property
    def _question(self) -> str:
        return digest([*self._client.question, self.connection.revision])

    def kept(self, texts: Sequence[str]) -> dict[str, Answer]:
        """By text, the answers that need no call."""
        return kept_answers.get(self.storage, self._question, texts)

    def fetch(self, texts: Sequence[str]) -> tuple[dict[str, Answer], str]:
        """By text, the answers that were kept or could be got; and why any others could not."""
        answers = self.kept(texts)
        new = [text for text in dict.fromkeys(texts) if text not in answers]
        return answers, self._send(new, answers) if new else ""

    def predict(self, texts: Sequence[str]) -> Scores:
        answers, failure = self.fetch(texts)
        if failure:
            raise HatevizError(f"{failure}\nAny other answers are kept. Start again to ask only for the rest.")
        return self._scores([answers[text] for text in texts])

    def _scores(self, answers: Sequence[Answer]) -> Scores:
        return {self.tasks[0].name: probabilities_of_answers(answers, self.tasks[0], self.connection.mapping)}

    def _send(self, texts: list[str], received: dict[str, Answer]) -> str:
        permission = permissions.require(self.storage, self.connection.target)
        progress = consent.before_calling(permission.target, len(texts))
        data = self.storage.dataset(self.data)

        def keep(answers: dict[str, Answer]) -> None:
            self._scores(list(answers.values()))  # refuses what cannot be read, before it is kept for good
            kept_answers.put(self.storage, data, self._question, answers)
            received.update(answers)

        from hateviz.workspace.connections.sending import send  # slow to import

        return send(self._client, permissions.key_for(permission), texts, keep, progress)


def _joined(parts: Sequence[Scores]) -> Scores:
    return {task: np.concatenate([part[task] for part in parts]) for task in parts[0]}


def connected_model(storage: Storage, data: Dataset, connection: Connection, tasks: Tasks) -> Remote | ImportedFunction:
    """Nothing is imported or called yet."""
    if connection.address:
        return Remote(storage, data, connection, (find_task(tasks, connection.task),))
    return ImportedFunction(storage, data, connection, tasks)


def is_on_request(model: Model) -> bool:
    return isinstance(unwrap(model).base, OnRequest)


def remote(model: Model) -> Remote | None:
    """The server or LLM inside any threshold or adaptation."""
    return base if isinstance(base := unwrap(model).base, Remote) else None
