"""The public API. Each method is the command of the same name, and returns what that prints as JSON.

Modules that are slow to import are imported by the methods that need them.
"""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from hateviz.errors import HatevizError
from hateviz.formats.columns import ColumnChoice
from hateviz.formats.files import written_whole
from hateviz.formats.read import read_table, table_of_frame
from hateviz.formats.table import ReadOptions, Table
from hateviz.models.recipes import DEFAULT_VECTORS
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.workspace import (
    annotators,
    backups,
    browsing,
    classes,
    exporting,
    fetching,
    importing,
    labelling,
    outside,
    queues,
    registering,
    scoring,
    splitting,
    thresholds,
)
from hateviz.workspace.home import Home
from hateviz.workspace.view import View, open_view

if TYPE_CHECKING:
    import pandas as pd

    from hateviz.workspace.portable import Classifier, Explanation

Location: TypeAlias = "str | os.PathLike[str]"
Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
Json: TypeAlias = dict[str, Any]
Records: TypeAlias = list[dict[str, Any]]
Report: TypeAlias = Callable[[float, str], None]

_log = logging.getLogger("hateviz")


def _path_or_table(source: Source) -> Path | Table:
    return given_path(source) if isinstance(source, str | os.PathLike) else table_of_frame(source)


def _several(values: str | Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def _told_to(report: Report | None) -> Progress:
    return Progress(report and (lambda update: report(update.fraction, update.message)))


def _warn(message: str) -> None:
    if message:
        _log.warning("%s", message)


def _checked_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 1:
        raise HatevizError(f"The limit cannot be {limit}. Give 1 or more, or leave it out.")
    return limit


class Workspace:
    """One folder of datasets, labels and runs. It is made if it does not exist.

    A refusal raises `HatevizError` and changes nothing. A list of records turns into a data frame with
    `pandas.DataFrame(records)`. `progress` is called with the share done and a message.
    """

    def __init__(
        self,
        path: "Location | None" = None,
        *,
        database: str | None = None,
        progress: Report | None = None,
    ) -> None:
        self._home = Home(path, database)
        self._progress = _told_to(progress)

    @property
    def path(self) -> Path:
        return self._home.folder

    def close(self) -> None:
        self._home.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _view(
        self, dataset: str | None = None, run: str | None = None, task: str | None = None, split: str | None = None
    ) -> View:
        return open_view(self._home, dataset, run=run, task=task, split=split, progress=self._progress)

    def _described(self, dataset: str) -> Json:
        return importing.describe(self._home.dataset(dataset))

    # Data

    def fetch(self, name: str, *, source: "Location | None" = None) -> Json:
        """Get the sample, a public dataset or a resource: downloaded, or from the folder `source`."""
        return fetching.fetch(self._home, name, given_path(source) if source else None, self._progress)

    def import_data(
        self,
        dataset: str,
        source: Source,
        *,
        split: str | None = None,
        text: str | None = None,
        label: str | Sequence[str] | None = None,
        id: str | None = None,
        split_column: str | None = None,
        threshold: float | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        header: bool = True,
        sheet: str | None = None,
    ) -> Json:
        """Add a file, a folder or a data frame. A column left as None is guessed; `""` says that there is none."""
        columns = ColumnChoice(text, None if label is None else tuple(filter(None, _several(label))), id, split_column)
        options = importing.ImportOptions(
            split, columns, ReadOptions(encoding, delimiter, quoting, header, sheet), threshold
        )
        return importing.import_rows(self._home, dataset, _path_or_table(source), options, self._progress)

    def split(self, dataset: str, *, dev: float | None = None, test: float | None = None, seed: int = 0) -> Json:
        """Take stratified dev and test splits from train, a tenth each by default, keeping copies together."""
        return {"splits": splitting.split_train(self._home, dataset, dev, test, abs(seed))}

    def set_aside(self, dataset: str, split: str, *, share: float = 0.5, seed: int = 0) -> Json:
        """Move part of a split to `SPLIT-held-out`, to score on after learning from the rest."""
        return {"splits": splitting.set_aside(self._home, dataset, split, share, abs(seed))}

    def list(self) -> Json:
        """The datasets and the runs."""
        home, runs = self._home, []
        for run in home.runs():
            origin = {
                key: getattr(run.origin, key)
                for key in ("recipe", "settings", "seed", "label_version", "parent", "adapted_to")
            }
            changed = scoring.labels_changed(home, home.dataset(run.dataset), run)
            runs.append({"name": run.name, "dataset": run.dataset, **origin, "labels_changed": changed})
        datasets = [
            {"name": name, **self._described(name), "label_version": home.dataset(name).label_version}
            for name in home.dataset_names()
        ]
        return {"datasets": datasets, "runs": runs}

    def rows(
        self, dataset: str, *, split: str | None = None, run: str | None = None, task: str | None = None
    ) -> "pd.DataFrame":
        """`id`, `split`, `text`, `excluded` and each task's current label; with a run, `predicted` and `confidence`.

        The predictions are for `task`. A task that has one of those names gets the column `NAME_label`.
        """
        import pandas as pd

        view = self._view(dataset, run, task) if run else None
        return pd.DataFrame(browsing.columns_of(self._home, self._home.dataset(dataset), split, view))

    def export(
        self,
        dataset: str,
        path: Location,
        *,
        split: str | None = None,
        changed_only: bool = False,
        log: bool = False,
        text: bool = True,
        excluded: bool = True,
        split_column: bool = False,
        spreadsheet_safe: bool = False,
    ) -> Json:
        """Write the rows as they came in, with today's labels. The extension picks the format."""
        options = exporting.ExportOptions(split, changed_only, log, text, excluded, split_column, spreadsheet_safe)
        return exporting.export(self._home, dataset, given_path(path), options, self._progress)

    def exclude(self, dataset: str, ids: str | Iterable[str], *, split: str | None = None, undo: bool = False) -> Json:
        """Leave rows out of training and scoring, or with `undo` bring them back."""
        positions = labelling.positions_of(self._home, self._home.dataset(dataset), _several(ids), split)
        return {"changed": splitting.exclude(self._home, dataset, positions, not undo)}

    def exclude_copies(self, dataset: str, *, source: str = "train", target: str = "test") -> Json:
        """Exclude the rows of `source` that are copies or near copies of a text in `target`."""
        from hateviz.workspace import shifting

        view = self._view(dataset, split=source)
        copies = shifting.diagnosis(
            shifting.Pair(view, self._view(dataset, split=target)), self._progress
        ).leaks.source_in_target
        return {"changed": splitting.exclude(self._home, dataset, view.rows[copies.exact + copies.near])}

    def purge(self, dataset: str, ids: str | Iterable[str], *, split: str | None = None) -> Json:
        """Erase these rows' texts for good."""
        positions = labelling.positions_of(self._home, self._home.dataset(dataset), _several(ids), split)
        return {"purged": splitting.purge(self._home, dataset, positions)}

    def delete_dataset(self, dataset: str) -> Json:
        """Delete a dataset with its labels and its runs."""
        registering.delete_dataset(self._home, dataset)
        return {"deleted": dataset}

    # Tasks and classes

    def add_task(
        self,
        dataset: str,
        name: str,
        class_names: Sequence[str],
        *,
        parent: str | None = None,
        under: str | Sequence[str] = (),
    ) -> Json:
        """With `parent`, the task applies only `under` those of the parent's classes."""
        classes.add_task(self._home, dataset, name, _several(class_names), parent, _several(under))
        return self._described(dataset)

    def rename_task(self, dataset: str, name: str, new_name: str) -> Json:
        classes.rename_task(self._home, dataset, name, new_name)
        return self._described(dataset)

    def merge_tasks(self, dataset: str, name: str, into: str) -> Json:
        """Where both have a label, that of `into` stands; `differed` counts the rows where the two did."""
        differed = classes.merge_tasks(self._home, dataset, name, into, labelling.annotator_name())
        return self._described(dataset) | {"differed": differed}

    def add_class(self, dataset: str, name: str, *, task: str | None = None) -> Json:
        classes.add_class(self._home, dataset, task, name)
        return self._described(dataset)

    def rename_class(self, dataset: str, name: str, new_name: str, *, task: str | None = None) -> Json:
        classes.rename_class(self._home, dataset, task, name, new_name)
        return self._described(dataset)

    def merge_classes(self, dataset: str, name: str, into: str, *, task: str | None = None) -> Json:
        classes.merge_classes(self._home, dataset, task, name, into)
        return self._described(dataset)

    # Runs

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
        from hateviz.workspace import plans, training

        request = plans.Request(
            dataset, model, name, seed, settings or {}, cv, task, None, adapt, use_imported, vectors
        )
        return training.train(self._home, request, self._progress)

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
        from hateviz.workspace import plans, training

        return training.train(
            self._home,
            plans.repeat_of(self._home, self._home.run(run), name, adapt, use_imported, vectors),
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
        view = self._view(dataset, None, task, split)
        run = outside.import_predictions(
            view, _path_or_table(source), name, mapping or {}, split is None, self._progress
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
            "run": outside.add_checkpoint(
                self._home, os.fspath(source), dataset, name, mapping or {}, task, model_task, self._progress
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
            "run": outside.apply_run(
                self._view(None, run, model_task), dataset, name, mapping or {}, task, self._progress
            ).name
        }

    def threshold(
        self, run: str, *, name: str, value: float | None = None, label: str | None = None, task: str | None = None
    ) -> Json:
        """Keep a run with the threshold for `label` (the last class) moved to `value` (the best on dev)."""
        view = self._view(None, run, task)
        made, chosen = thresholds.keep_threshold(view, name, view.task.index(label or view.task.classes[-1]), value)
        return {"run": made.name, "threshold": chosen}

    def export_run(self, run: str, path: Location) -> Json:
        """Write a checkpoint, with a model card, that `load_model` and `add_checkpoint` open."""
        outside.export_run(self._view(None, run), given_path(path))
        return {"run": run, "path": os.fspath(path)}

    def delete_run(self, run: str) -> Json:
        """Delete a run and its checkpoint."""
        registering.delete_run(self._home, run)
        return {"deleted": run}

    def model(self, run: str) -> "Classifier":
        """The run's model, to predict texts in memory."""
        from hateviz.workspace.portable import Classifier

        return Classifier(self._view(None, run).predictor)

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
            "rows": outside.predict_file(
                self._home, self._home.run(run), given_path(source), given_path(path), reading, columns, self._progress
            )
        }

    # Understanding a run

    def evaluate(self, run: str, split: str, *, task: str | None = None, labels: str = "current") -> Json:
        """Scores on today's labels, or with `labels="original"` on the imported ones."""
        return scoring.evaluate(self._view(None, run, task, split), labels)

    def errors(self, run: str, split: str, *, task: str | None = None, limit: int | None = None) -> Records:
        """The run's mistakes, most confident first."""
        view = self._view(None, run, task, split)
        positions = browsing.ordered(
            view, browsing.matching(view, browsing.Filter(browsing.WRONG)), _checked_limit(limit)
        )
        _warn(view.mark)
        names = view.task.classes
        return [
            {
                "id": card.id,
                "text": card.text,
                "label": names[card.label],
                "predicted": names[card.predicted or 0],
                "confidence": card.confidence or 1.0,
            }
            for card in browsing.cards(view, positions)
        ]

    def explain(
        self, run: str, text: str, *, method: str | None = None, label: str | None = None, task: str | None = None
    ) -> "Explanation":
        """By one method, or by all that the model offers; for the class `label`, or the predicted one."""
        from hateviz.workspace import explaining
        from hateviz.workspace.portable import Explanation

        view = self._view(None, run, task)
        return Explanation(
            explaining.explain(
                view, text, [method] if method else None, None if label is None else view.task.index(label)
            )
        )

    def drivers(self, run: str, split: str, *, task: str | None = None) -> Json:
        """Over a sample of the split: the terms that drive each class and its errors, and how faithful each
        method is.
        """
        from hateviz.workspace import explaining

        view = self._view(None, run, task, split)
        found = explaining.survey_split(view, self._progress, afresh=True)
        drivers = [
            {"class": view.task.classes[d.label], "outcome": d.outcome, "terms": list(map(asdict, d.terms))}
            for d in found.drivers
        ]
        return {
            "n": found.n,
            "best_method": found.best,
            "methods": list(map(asdict, found.measured)),
            "drivers": drivers,
        }

    def shift(
        self,
        dataset: str,
        source: str,
        target: str,
        *,
        run: str | None = None,
        task: str | None = None,
        target_dataset: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Json:
        """Why two splits differ. For a target in another dataset, `mapping` takes its classes to the source's."""
        from hateviz.workspace import shifting

        view = self._view(dataset, run, task, source)
        other = shifting.counterpart(view, target_dataset or dataset, target)
        return shifting.as_json(shifting.diagnosis(shifting.Pair(view, other, mapping or {}), self._progress))

    def slices(self, run: str, split: str, *, task: str | None = None) -> Records:
        """Groups of rows with significantly more errors, then the slices that users have saved."""
        from hateviz.workspace import weaknesses

        view = self._view(None, run, task, split)
        _warn(view.mark)
        return [
            {"description": s.description, "n": s.n, "error_rate": s.error_rate, "q": s.q}
            for s in weaknesses.slices(view, self._progress) + weaknesses.own_slices(view)
        ]

    def check(
        self,
        run: str,
        suite: str,
        *,
        by: str = "test",
        task: str | None = None,
        mapping: Mapping[str, str] | None = None,
    ) -> Records:
        """Accuracy on a functional test suite, `by` test, target `group` or any of its columns."""
        from hateviz.workspace import weaknesses

        found = weaknesses.check(self._view(None, run, task), suite, by, mapping, self._progress)
        return [{key: value for key, value in entry.items() if key != "wrong"} for entry in found]

    def compare(self, first: str, second: str, split: str, *, task: str | None = None) -> Json:
        """The second run less the first, on the rows that neither was fitted on."""
        one = self._view(None, first, task, split)
        found = scoring.compare(one, self._view(None, second, one.task.name, split))
        imported = found.imported and asdict(found.imported) | {"ci": list(found.imported.ci)}
        extras = {
            "verdict": found.current.verdict(first, second),
            "left_out": found.left_out,
            "on_imported_labels": imported,
        }
        return asdict(found.current) | {"ci": list(found.current.ci), **extras, "warnings": found.marks}

    def report(
        self, run: str, path: Location, *, split: str | None = None, task: str | None = None, text: bool = True
    ) -> Json:
        """Write one offline HTML file. Without `text`, it quotes no text and no word of one."""
        from hateviz.workspace import report

        page = report.render(self._view(None, run, task, split), text, self._progress)
        with written_whole(given_path(path)) as draft:
            draft.write_text(page, encoding="utf-8")
        return {"path": os.fspath(path)}

    # Labels

    def queue(
        self,
        dataset: str,
        split: str,
        strategy: str,
        *,
        run: str | None = None,
        task: str | None = None,
        limit: int | None = None,
        vectors: str = DEFAULT_VECTORS,
        seed: int = 0,
    ) -> Records:
        """The rows to label first. Rows that somebody has answered are left out, except by `disputed`."""
        view = self._view(dataset, run, task, split)
        found = queues.build(
            strategy,
            queues.Order(
                view, queues.open_rows(view), _checked_limit(limit), vectors, abs(seed), progress=self._progress
            ),
        )
        _warn(found.note)
        columns = (
            self._home.ids(view.data, found.positions),
            self._home.texts(view.data, found.positions),
            found.scores.tolist(),
            found.positions.tolist(),
        )
        return [
            {"id": row_id, "text": text, "score": score, "reason": found.reason(at)}
            for row_id, text, score, at in zip(*columns, strict=True)
        ]

    def relabel(
        self,
        dataset: str,
        source: Source,
        *,
        annotator: str | None = None,
        task: str | None = None,
        split: str | None = None,
        columns: str | Sequence[str] = (),
        encoding: str | None = None,
        delimiter: str | None = None,
        quoting: bool | None = None,
        sheet: str | None = None,
    ) -> Json:
        """Apply a table of `id` and a column a task, whole or not at all.

        Each of `columns` is one annotator's answers.
        """
        found, reading = _path_or_table(source), ReadOptions(encoding, delimiter, quoting, sheet=sheet)
        table = found if isinstance(found, Table) else read_table(found, reading, self._progress.between(0, 0.1))
        return labelling.relabel(
            self._home, dataset, table, annotator, task, split, _several(columns), self._progress.between(0.1, 1)
        )

    def undo(self, dataset: str, *, annotator: str | None = None, redo: bool = False) -> Json:
        """Take back this annotator's last action, a whole label file included; with `redo`, bring it back."""
        name = labelling.annotator_name(annotator)
        if (changed := labelling.undo(self._home, dataset, name, redo, progress=self._progress)) is None:
            raise HatevizError(f"{name} has nothing to {'redo' if redo else 'undo'} here. Check --annotator.")
        return {"changed": changed}

    def agreement(self, dataset: str, *, task: str | None = None) -> Json:
        """Krippendorff's alpha, pairwise kappa, and how many rows are disputed."""
        view = self._view(dataset, None, task)
        return annotators.measure_agreement(self._home, view.data, view.task)

    # The workspace itself

    def backup(self, path: Location) -> Json:
        """Write a consistent copy as one zip file, whoever is working meanwhile."""
        backups.backup(self._home, given_path(path), self._progress)
        return {"path": os.fspath(path)}

    @classmethod
    def restore(
        cls, backup: Location, path: "Location | None" = None, *, replace: bool = False, progress: Report | None = None
    ) -> Json:
        """Unpack a backup into an empty folder. With `replace`, a workspace there is first moved aside."""
        return backups.restore(given_path(backup), path, replace, _told_to(progress))

    def copy_database(self, url: str) -> Json:
        """Copy the database into an empty one on PostgreSQL. Checkpoints stay in the folder."""
        backups.copy_to_server(self._home, url, self._progress)
        return {"datasets": self._home.dataset_names()}
