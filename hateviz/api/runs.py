"""Making runs, and using their models."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hateviz.api.arguments import Json, Location, Source, path_or_table
from hateviz.api.base import WorkspaceBase
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.tables.table import ReadOptions
from hateviz.places import given_path
from hateviz.workspace.runs import external_models, registry

if TYPE_CHECKING:
    from hateviz.api.classifier import Classifier


class RunMethods(WorkspaceBase):
    def train(
        self,
        dataset: str,
        *,
        name: str,
        model: str = "linear",
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        cv: int | None = None,
        task: str | None = None,
        adapt: str | None = None,
        use_imported: bool = False,
        vectors: str = DEFAULT_VECTORS,
    ) -> Json:
        """Train a recipe on every task, or on `task` and its parents.

        `vectors` is the sentence encoder for adapting.
        """
        from hateviz.workspace.runs import plans, training

        request = plans.TrainRequest(
            dataset, model, name, seed, settings or {}, cv, task, None, adapt, use_imported, vectors
        )
        return training.train(self._storage, request, self._progress)

    def retrain(
        self,
        run: str,
        *,
        name: str,
        adapt: str | None = None,
        use_imported: bool = False,
        vectors: str = DEFAULT_VECTORS,
    ) -> Json:
        """The same recipe on today's labels."""
        from hateviz.workspace.runs import plans, training

        return training.train(
            self._storage,
            plans.repeat_of(self._storage, self._storage.run(run), name, adapt, use_imported, vectors),
            self._progress,
        )

    def import_predictions(
        self,
        dataset: str,
        source: Source,
        *,
        name: str,
        split: str | None = None,
        task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Json:
        """Make a run of any system's labels or probabilities, for one split or else for every row.

        `mapping` takes its class names to the dataset's.
        """
        scope = self._scope(dataset, None, task, split)
        run = external_models.import_predictions(
            scope, path_or_table(source), name, mapping or {}, split is None, self._progress
        )
        return {"run": run.name}

    def add_checkpoint(
        self,
        source: Location,
        *,
        dataset: str,
        name: str,
        task: str | None = None,
        model_task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Json:
        """Make a run of a hateviz checkpoint, or of a Hugging Face classifier's folder or name."""
        return {
            "run": external_models.add_checkpoint(
                self._storage, os.fspath(source), dataset, name, mapping or {}, task, model_task, self._progress
            ).name
        }

    def apply(
        self,
        run: str,
        *,
        dataset: str,
        name: str,
        task: str | None = None,
        model_task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Json:
        """Make a run of this one's model on another dataset."""
        return {
            "run": external_models.apply_run(
                self._scope(None, run, model_task), dataset, name, mapping or {}, task, self._progress
            ).name
        }

    def export_run(self, run: str, path: Location) -> Json:
        """Write a checkpoint, with a model card, that `load_model` and `add_checkpoint` open."""
        external_models.export_run(self._scope(None, run), given_path(path))
        return {"run": run, "path": os.fspath(path)}

    def delete_run(self, run: str) -> Json:
        """Delete a run and its checkpoint."""
        registry.delete_run(self._storage, run)
        return {"deleted": run}

    def model(self, run: str) -> "Classifier":
        """The run's model, to predict texts in memory."""
        from hateviz.api.classifier import Classifier

        return Classifier(self._scope(None, run).predictor)

    def predict(
        self,
        run: str,
        source: Location,
        path: Location,
        *,
        text: str | None = None,
        id: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        header: bool = True,
        sheet: str | None = None,
    ) -> Json:
        """Write the id, the label and each class's probability for every text in a file of any length."""
        reading = ReadOptions(encoding, delimiter, quoting, header, sheet)
        columns = ColumnChoice(text, None, id)
        return {
            "rows": external_models.predict_file(
                self._storage,
                self._storage.run(run),
                given_path(source),
                given_path(path),
                reading,
                columns,
                self._progress,
            )
        }
