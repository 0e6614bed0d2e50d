"""Making runs, and using their models."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, overload

from hateviz.api.arguments import Location, Source, path_or_table
from hateviz.api.base import DATASET_VECTORS, WorkspaceBase
from hateviz.api.classifier import Classifier
from hateviz.formats.datasets.columns import ColumnChoice
from hateviz.formats.predictions.columns import PredictionOptions
from hateviz.formats.predictions.reading import is_values, table_of_values
from hateviz.formats.tables.table import ReadOptions
from hateviz.formats.term_lists import parse_terms, read_terms
from hateviz.places import given_path
from hateviz.results.runs import (
    AddedCheckpoint,
    DeletedRun,
    ExportedRun,
    ImportedPredictions,
    NewRun,
    PredictedFile,
    RecipeSetting,
    RecipeSummary,
    TrainedRun,
)
from hateviz.workspace.models import exporting, external_models, imported_predictions
from hateviz.workspace.predicting import prediction
from hateviz.workspace.predicting.audit_sample import DEFAULT_SIZE
from hateviz.workspace.runs import ignored_terms, plans, registry, retraining, training


class RunMethods(WorkspaceBase):
    @overload
    @staticmethod
    def recipes(recipe: None = None) -> list[RecipeSummary]: ...

    @overload
    @staticmethod
    def recipes(recipe: str) -> list[RecipeSetting]: ...

    @staticmethod
    def recipes(recipe: str | None = None) -> list[RecipeSummary] | list[RecipeSetting]:
        """List the recipes that `train` knows, or one recipe's settings with their defaults."""
        return plans.recipe_settings(recipe) if recipe else plans.recipe_summaries()

    def _terms_to_ignore(self, dataset: str, given: "Location | Iterable[str] | None") -> list[str]:
        if isinstance(given, str) and given in ignored_terms.NAMED_LISTS:
            return ignored_terms.named_list(self._storage, self._storage.dataset(dataset), given)
        if isinstance(given, str | os.PathLike):
            return read_terms(given_path(given))
        lines = [] if given is None else list(map(str, given))
        return [term for group in parse_terms(lines) for term in group.terms] if lines else []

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
        vectors: str | None = DATASET_VECTORS,
        seeds: int | None = None,
        soft_labels: bool = False,
        with_context: bool = False,
        shares: Mapping[str, float | str] | None = None,
        ignore: "Location | Iterable[str] | None" = None,
    ) -> TrainedRun:
        """Train a recipe on the train split, and keep it as the run `name`.

        Args:
            model: The recipe. `recipes` lists them, and their `settings`.
            with_context: Also read what came before each text. `linear` and `transformer` can.
            cv: Also cross-validate in this many folds, building everything afresh in each.
            task: Learn only this task and its parents, and not every task.
            adapt: Then adapt to this split's texts, and to the labels given there since import.
            use_imported: Let adapting use that split's imported labels too.
            shares: That split's class shares, if you know them, such as `{"hate": 0.1}`. A class of a later task
                is written `TASK:CLASS`. Without these or labels, adapting assumes train's shares, and warns of it.
            vectors: The sentence encoder that adapting uses. If not given, the dataset's.
            seeds: Train this many runs, with seeds from `seed` up. `table` and `compare` take them as one.
            soft_labels: Learn from the shares of each row's votes, and not from its label alone.
            ignore: Terms that the run deletes from every text, in training and ever after: a file with one a line,
                or a list. `"identity"` names the identity terms, and `"marked"` those marked as shortcuts.
        """
        encoder = self._encoder(dataset, vectors, is_used=bool(adapt))
        settings = {**(settings or {}), **({"with_context": True} if with_context else {})}
        settings = ignored_terms.also_ignoring(settings, self._terms_to_ignore(dataset, ignore))
        request = plans.TrainRequest(
            dataset,
            model,
            name,
            seed,
            settings,
            cv,
            task,
            None,
            adapt,
            use_imported,
            encoder,
            seeds=seeds,
            soft_labels=soft_labels,
            shares=dict(shares or {}),
        )
        return training.train(self._storage, request, self._progress)

    def retrain(
        self,
        run: str,
        *,
        name: str,
        adapt: str | None = None,
        use_imported: bool = False,
        vectors: str | None = DATASET_VECTORS,
        shares: Mapping[str, float | str] | None = None,
        ignore: "Location | Iterable[str] | None" = None,
    ) -> TrainedRun:
        """Train a run's recipe again on today's labels, or adapt its model. The arguments are those of `train`.

        The new run ignores the terms that this one does, and those of `ignore` too.
        """
        parent = self._storage.run(run)
        encoder = self._encoder(parent.dataset, vectors, is_used=bool(adapt))
        terms = self._terms_to_ignore(parent.dataset, ignore)
        request = retraining.retrain_request(self._storage, parent, name, adapt, use_imported, encoder, shares, terms)
        return training.train(self._storage, request, self._progress)

    def import_predictions(
        self,
        dataset: str,
        source: "Source | Iterable[object]",
        *,
        name: str,
        split: str | None = None,
        task: str | None = None,
        mapping: Mapping[str, str] | None = None,
        column: str | None = None,
        positive: str | None = None,
    ) -> ImportedPredictions:
        """Make a run of any system's predictions. Under the name of earlier predictions, add to those.

        Rows are matched by id, else by text, else by order. A row with no prediction is left unscored.

        Args:
            source: A file, a data frame or a list of dicts. Or a list or array in row order, which holds
                classes or has a column of probabilities for each class, in the task's order.
            split: The split that they are for, if not the whole dataset.
            mapping: The dataset's class for each class of another name.
            column: The column with the predicted class, or with one score for `positive`.
            positive: The class that a high score stands for.
        """
        scope = self._scope(dataset, None, task, split)
        table = table_of_values(source, scope.task) if is_values(source) else path_or_table(source)  # type: ignore[arg-type]
        options = PredictionOptions(column, None if positive is None else str(positive), mapping or {})
        return imported_predictions.import_predictions(scope, table, name, options, split is None, self._progress)

    def add_checkpoint(
        self,
        source: Location,
        *,
        dataset: str,
        name: str,
        task: str | None = None,
        model_task: str | None = None,
        mapping: Mapping[str, str] | None = None,
        output: str | None = None,
    ) -> AddedCheckpoint:
        """Make a run of a hateviz checkpoint, or of a Hugging Face classifier's folder or name.

        Args:
            model_task: Which of the model's tasks answers `task`.
            mapping: The dataset's class for each of the model's classes that has another name.
            output: Which output of a multi-label classifier answers `task`. Its classes are `no` and `yes`.
        """
        return external_models.add_checkpoint(
            self._storage, os.fspath(source), dataset, name, mapping or {}, task, model_task, output, self._progress
        )

    def apply(
        self,
        run: str,
        *,
        dataset: str,
        name: str,
        task: str | None = None,
        model_task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> NewRun:
        """Make a run of this one's model on another dataset. The arguments are those of `add_checkpoint`."""
        with self._asking():
            applied = external_models.apply_run(
                self._storage, run, dataset, name, mapping or {}, task, model_task, self._progress
            )
        return {"run": applied.name}

    def export_run(self, run: str, path: Location) -> ExportedRun:
        """Write a checkpoint, with a model card, that `load_model` and `add_checkpoint` open."""
        exporting.export_run(self._scope(None, run), self._storage.output_path(path))
        return {"run": run, "path": os.fspath(path)}

    def delete_run(self, run: str) -> DeletedRun:
        """Delete a run and its checkpoint."""
        registry.delete_run(self._storage, run)
        return {"deleted": run}

    def model(self, run: str) -> Classifier:
        """The run's model, to predict texts in memory."""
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
        context: str | Sequence[str] = (),
        workers: int | None = None,
        ray: str | None = None,
        audit_sample: "Location | None" = None,
        sample_size: int = DEFAULT_SIZE,
    ) -> PredictedFile:
        """Write the id, the label and each class's probability for every text in a file or a folder of any size.

        Args:
            source: A file, read as by `import_data` with the same arguments, or a folder of such files.
            path: A file, or without an extension, a new folder of Parquet.
            context: The columns with what came before each text, oldest first, for a run that reads context.
                If not given, those that its dataset has.
            workers: How many processes predict. By default, one for each core.
            ray: The address of a Ray cluster to predict on, or `local` to start one. It needs the extra `ray`.
            audit_sample: A file for a random sample of the texts, to import and audit. A folder gets one unasked.
            sample_size: How many rows that sample has. 0 writes none.
        """
        options = prediction.PredictOptions(
            ReadOptions(encoding, delimiter, quoting, header, sheet),
            ColumnChoice(text, None, id),
            [context] if isinstance(context, str) else context,
            workers,
            ray,
            None if audit_sample is None else self._storage.output_path(audit_sample),
            sample_size,
        )
        target = self._storage.output_path(path)
        with self._asking():
            return prediction.predict(self._storage, run, given_path(source), target, options, self._progress)
