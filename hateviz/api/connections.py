"""Connecting a function, a server or an LLM."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hateviz.api.arguments import Location, path_or_table, several
from hateviz.api.base import WorkspaceBase
from hateviz.errors import HatevizError
from hateviz.naming import option
from hateviz.results.connections import Allowed, ConnectedRun, Guideline
from hateviz.workspace.connections import connection
from hateviz.workspace.datasets import guidelines
from hateviz.workspace.models import connecting

if TYPE_CHECKING:
    import pandas as pd


class ConnectionMethods(WorkspaceBase):
    def add_model(
        self,
        *,
        dataset: "str | pd.DataFrame",
        name: str,
        predict: object = None,
        python: str | None = None,
        url: str | None = None,
        chat: str | None = None,
        chat_model: str | None = None,
        policy: "Location | None" = None,
        split: str | Sequence[str] | None = None,
        limit: int | None = None,
        task: str | None = None,
        mapping: Mapping[str, str] | None = None,
        key_env: str | None = None,
        revision: str | None = None,
        dry_run: bool = False,
    ) -> ConnectedRun:
        """Make a run of a function, a server or an LLM. Under the name of such a run, score more rows with it.

        Naming a function or an address here allows this workspace to call it. Every answer from an address is kept,
        so the same call goes on where an interrupted one stopped.

        Args:
            dataset: Its name; or a data frame, which is first imported as the dataset `name`.
            predict: A function of a list of texts, or an object with `predict_proba` or `predict`. It returns an
                array with a column for each class in the task's order, a list of `{class: probability}`, or a
                list of classes. For several tasks, it returns a dict of those by task. Its predictions are stored,
                and it lasts until the workspace closes.
            python: `MODULE:FUNCTION` or `FILE.py:FUNCTION`, naming such a function. It can be loaded again later.
            url: A server that answers a POST of `{"texts": [...]}` with `{"scores": [{class: score}, ...]}`.
            chat: The base URL of an OpenAI-compatible endpoint, whose model `chat_model` applies `policy`.
            policy: A text file, or the text itself. By default the task's guideline.
            split: The split or splits to score now. By default all.
            limit: Score only a random sample of this many rows, which is the same for every run.
            mapping: The dataset's class for each of the model's classes that has another name.
            key_env: The name of the environment variable that holds the key for the address.
            revision: A name for the version of the model behind the address. Answers are kept for each.
            dry_run: Call nothing, and say how many texts would go where.
        """
        target = connection.target_of(python, url, chat, chat_model)
        if target and predict is not None:
            raise HatevizError(f"{option('predict')} is a model already. Leave out the other one.")
        request = connecting.Request(
            name,
            target or predict,
            None if policy is None else connection.read_policy(policy),
            mapping or {},
            revision or "",
            several(split or ()),
            limit,
        )
        source = dataset if isinstance(dataset, str) else path_or_table(dataset, "dataset")
        with self._asking():
            return connecting.add_model(self._storage, source, task, request, key_env, dry_run)

    def allow(self, run: str, *, key_env: str | None = None, revoke: bool = False) -> Allowed:
        """Let this workspace call a run's function or address, as a copied or restored one may not until then.

        Read the run's `settings` in `list` first: a function can do anything that you can.

        Args:
            key_env: The name of the environment variable that holds the key for the address.
            revoke: Take the permission away.
        """
        return connecting.allow_run(self._storage, self._storage.run(run), key_env, revoke)

    def guideline(self, dataset: str, *, task: str | None = None, policy: "Location | None" = None) -> Guideline:
        """Return the text that people read beside the keys on Relabel, and that an LLM is given by default.

        Args:
            policy: First replace it with this text file, or this text.
        """
        scope = self._scope(dataset, task=task)
        if policy is not None:
            guidelines.set_guideline(scope, connection.read_policy(policy))
        return {"task": scope.task.name, "guideline": guidelines.guideline(scope)}
