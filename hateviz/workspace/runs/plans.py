"""What a training will do, checked before any long work starts."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hateviz.errors import HatevizError, counted, listed, quoted
from hateviz.features.defaults import DEFAULT_VECTORS
from hateviz.formats.datasets.catalogue import CATALOGUE
from hateviz.formats.datasets.columns import split_name
from hateviz.models.base import BuiltInModel
from hateviz.models.checkpoint import Seen
from hateviz.models.folds import HELD_OUT_SHARE, check_folds, stratified_parts
from hateviz.models.predictor import Predictor
from hateviz.models.protocol import Examples, Trainable
from hateviz.models.recipes.registry import RECIPES, find_recipe
from hateviz.models.settings import ContextSettings, Settings
from hateviz.naming import operation, option
from hateviz.results.runs import RecipeSetting, RecipeSummary
from hateviz.schema import DEV, TRAIN, UNLABELLED, Ints, Labels, Scores, Task, Tasks, find_task
from hateviz.store.datasets import Dataset
from hateviz.store.runs import Predictions, Provenance
from hateviz.text.languages import looks_english
from hateviz.workspace.runs import ignored_terms
from hateviz.workspace.runs.borrowing import Lenders, with_unlabelled
from hateviz.workspace.runs.class_shares import given_shares
from hateviz.workspace.runs.registry import free_run_name
from hateviz.workspace.runs.staleness import adaptation_labels
from hateviz.workspace.storage import Storage
from hateviz.workspace.votes import has_votes, votes_of

CONTEXT_RECIPES = ("linear", "transformer")
_FEWEST_FOR_FOLDS = 10
MOST_SEEDS = 50


@dataclass(frozen=True)
class TrainRequest:
    dataset: str
    recipe: str
    name: str
    seed: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)
    cv: int | None = None
    task: str | None = None
    parent: str | None = None
    adapt: str | None = None
    use_imported: bool = False
    encoder: str = DEFAULT_VECTORS
    """The sentence vectors that adapting uses."""
    seeds: int | None = None
    soft_labels: bool = False
    shares: Mapping[str, float | str] = field(default_factory=dict)
    """The class shares that the user knows the `adapt` split to have."""


@dataclass(frozen=True, eq=False)
class TrainPlan:
    data: Dataset
    tasks: Tasks
    model_class: type[Trainable]
    settings: Settings
    train: Ints
    dev: Ints
    """Without a dev split, the part of train that stands in for it."""
    folds: int | None
    warnings: list[str]
    shares: Scores
    """Soft labels for every row of the dataset, if they were asked for."""
    lenders: Lenders
    lenders_roles: Ints | None

    def new_model(self) -> Trainable:
        model = self.model_class(self.tasks, self.settings)
        if isinstance(model, BuiltInModel):
            model.borrowed = self.lenders.load()
        return model

    def examples(self, storage: Storage, rows: Ints) -> Examples:
        with_context = isinstance(self.settings, ContextSettings) and self.settings.with_context
        return Examples(
            storage.inputs(self.data, rows, with_context),
            {task.name: self.data.current[task.name][rows] for task in self.tasks},
            {task: shares[rows] for task, shares in self.shares.items()},
        )


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What came of a plan, and is not yet a run."""

    data: Dataset
    predictor: Predictor
    provenance: Provenance
    predictions: Predictions
    train_labels: Labels
    seen: Seen | None
    warnings: list[str]
    unadapted: Predictions | None = None
    """The predictions before adapting, learnable so that adapting again need not run the model again."""
    held_out: Predictions | None = None
    """For the rows that adapting learned from, what it predicts without their labels."""


def each_seed(request: TrainRequest) -> list[TrainRequest]:
    """The first run has the name that was asked for."""
    if request.seeds is not None and not 1 <= request.seeds <= MOST_SEEDS:
        raise HatevizError(f"{option('seeds')} cannot be {request.seeds}. Give a number from 1 to {MOST_SEEDS}.")
    later = range(request.seed + 1, request.seed + (request.seeds or 1))
    return [request, *(replace(request, name=f"{request.name.strip()}-seed{seed}", seed=seed) for seed in later)]


def recipe_summaries() -> list[RecipeSummary]:
    return [{"recipe": name, "summary": recipe.summary} for name, recipe in RECIPES.items()]


def recipe_settings(recipe: str) -> list[RecipeSetting]:
    fields = find_recipe(recipe).model_class.settings_class.offered()
    return [
        {"setting": name, "default": json.loads(json.dumps(info.default)), "meaning": info.description}
        for name, info in fields.items()
    ]


def adaptation_digest(data: Dataset, split: str, tasks: list[str], use_imported: bool) -> str:
    """Equal as long as adapting would get the same rows and labels."""
    rows = data.rows(split)
    labels = [np.maximum(adaptation_labels(data, split, task, use_imported)[rows], UNLABELLED) for task in tasks]
    return hashlib.sha256(np.array([rows, *labels], dtype="<i8").tobytes()).hexdigest()[:16]


def missing_labels(data: Dataset) -> str:
    """Why no recipe can learn from this dataset yet; empty if one can."""
    if TRAIN not in data.splits:
        return f"{quoted(data.name)} has no train split, only {listed(data.splits)}."
    rows = data.rows(TRAIN)
    labels = [data.current[task.name][rows] for task in data.tasks if not task.parent]
    if any(len(np.unique(values[values >= 0])) > 1 for values in labels):
        return ""
    is_labelled = np.logical_or.reduce([np.zeros(len(data), dtype=bool), *(v >= 0 for v in data.current.values())])
    in_train = int(is_labelled[rows].sum())
    state = f"its {counted(in_train, 'label')} all have one class" if in_train > 1 else f"it has {in_train or 'none'}"
    elsewhere = [split for split in data.splits if split != TRAIN and is_labelled[data.rows(split)].any()]
    unused = f" The labels in {listed(elsewhere)} are for scoring, and no recipe learns from them." if elsewhere else ""
    return f"Train needs labelled rows of at least two classes, and {state}.{unused}"


def check_request(storage: Storage, request: TrainRequest) -> Dataset:
    data = storage.dataset(request.dataset)
    free_run_name(storage, request.name)
    if not 0 <= request.seed < 2**31:
        raise HatevizError(f"The seed cannot be {request.seed}. Give a whole number from 0 to 2 billion.")
    if request.use_imported and not request.adapt:
        raise HatevizError(
            f"{option('use_imported', True)} says which labels adapting may use. Give {option('adapt')} too."
        )
    if request.shares and not request.adapt:
        raise HatevizError(f"{option('shares')} is about the split to adapt to. Give {option('adapt')} too.")
    if request.shares:
        answered = storage.run(request.parent).class_maps(data) if request.parent else data.current
        given_shares([task for task in data.tasks if task.name in answered], request.shares)
    if request.adapt and (split_name(request.adapt) == TRAIN or not len(data.rows(split_name(request.adapt)))):
        raise HatevizError(
            f"There is nothing new to adapt to in {quoted(request.adapt)}. Name the split that differs from train."
        )
    return data


def _with_fetched_files(storage: Storage, settings: Mapping[str, Any]) -> dict[str, Any]:
    resolved = dict(settings)
    for key in ("vectors", "emoji_vectors", "lexicon"):
        if (entry := CATALOGUE.get(str(settings.get(key)))) and not entry.is_dataset:
            resolved[key] = str(path := storage.resources / next(iter(entry.sha256)))
            if not path.is_file():
                raise HatevizError(f"{quoted(settings[key])} has not been fetched. Get it with {operation('fetch')}.")
    return resolved


def _learnable(data: Dataset, rows: Ints, only: str | None, warnings: list[str]) -> Tasks:
    requested, name = set(), only
    while name:
        requested.add((task := find_task(data.tasks, name)).name)
        name = task.parent
    learnable: list[Task] = []
    for task in (task for task in data.tasks if task.name in requested or not only):
        labels = data.current[task.name][rows]
        present = np.unique(labels[labels >= 0])
        if len(present) < 2 or (task.parent and task.parent not in [other.name for other in learnable]):
            warnings.append(f"{quoted(task.name)} is left out: train has labels of fewer than two of its classes.")
            continue
        if absent := [name for label, name in enumerate(task.classes) if label not in present]:
            warnings.append(f"Train has no row of {listed(absent)}, so the run cannot learn that.")
        learnable.append(task)
    if not learnable:
        raise HatevizError(
            f"Train in {quoted(data.name)} needs labelled rows of at least two classes. Label some first."
        )
    return tuple(learnable)


def _check_context(storage: Storage, data: Dataset, request: TrainRequest) -> None:
    asked = option("with_context", True)
    if request.settings.get("with_context") and request.recipe not in CONTEXT_RECIPES:
        raise HatevizError(
            f"The recipe {quoted(request.recipe)} reads the text alone, and only {' and '.join(CONTEXT_RECIPES)} "
            f"read context. Choose one of those, or leave out {asked}."
        )
    if (
        request.settings.get("with_context")
        and TRAIN in data.splits
        and not any(storage.contexts(data, data.rows(TRAIN)))
    ):
        raise HatevizError(
            f"No training row of {quoted(data.name)} has context. Name its columns when you import the file "
            f"({operation('import_data')}), or leave out {asked}."
        )


def _soft_labels(storage: Storage, data: Dataset, recipe: str, tasks: Tasks, warnings: list[str]) -> Scores:
    leave_out = f"Leave out {option('soft_labels', True)}"
    if not find_recipe(recipe).takes_soft_labels:
        raise HatevizError(
            f"The recipe {quoted(recipe)} cannot learn from shares of votes. "
            f"{leave_out}, or choose linear, transformer or a network."
        )
    rows, by_task = data.rows(TRAIN), [votes_of(storage, data, task) for task in tasks]
    if not any(votes.several[rows].any() for votes in by_task):
        raise HatevizError(
            f"No row of train has several votes, so there are no shares to learn from. {leave_out}, or import votes."
        )
    for votes in by_task:
        shares, labels = votes.soft_labels[rows], data.current[votes.task.name][rows]
        if outvoted := int(((labels >= 0) & (shares[np.arange(len(rows)), labels.clip(0)] < shares.max(axis=1))).sum()):
            warnings.append(
                f"On {counted(outvoted, 'row')} of train, the {quoted(votes.task.name)} label is not the class with "
                "the most votes. Soft labels follow the votes."
            )
    return {votes.task.name: votes.soft_labels for votes in by_task}


def offers_soft_labels(storage: Storage, data: Dataset, recipe: str) -> bool:
    return find_recipe(recipe).takes_soft_labels and any(has_votes(storage, data, task) for task in data.tasks)


def make_plan(storage: Storage, request: TrainRequest) -> TrainPlan:
    data = check_request(storage, request)
    recipe = find_recipe(request.recipe)
    warnings = list[str]()
    _check_context(storage, data, request)
    settings = recipe.model_class.settings_class.parse(_with_fetched_files(storage, request.settings))
    if cause := missing_labels(data):
        raise HatevizError(f"{cause} {'Label rows of train first' if TRAIN in data.splits else 'Import one'}.")
    tasks = _learnable(data, data.rows(TRAIN), request.task, warnings)

    def labelled(split: str) -> Ints:
        rows = data.rows(split) if split in data.splits else np.arange(0)
        return rows[np.logical_or.reduce([data.current[task.name][rows] >= 0 for task in tasks])]

    train, dev = labelled(TRAIN), labelled(DEV)
    shares = _soft_labels(storage, data, request.recipe, tasks, warnings) if request.soft_labels else {}
    if shares:  # a tie gives no label, but it has shares
        train = data.rows(TRAIN)[np.hstack(list(shares.values()))[data.rows(TRAIN)].any(axis=1)]
    labels_only = Examples([], {task.name: data.current[task.name][train] for task in tasks})
    if request.cv is not None:
        check_folds(tasks, labels_only, request.cv, option("cv"))
    if settings.inner_folds > 1:
        check_folds(tasks, labels_only, settings.inner_folds, "the setting folds")
    settings.check_files()
    warnings += ignored_terms.warnings(storage, data, train, settings.ignore)
    lenders = Lenders.find(storage, data, settings, tasks, warnings)
    if request.cv is not None:
        lenders.check_folds(storage, data, train)
    folds = request.cv or (recipe.default_folds if len(train) >= _FEWEST_FOR_FOLDS else None)
    if not len(dev) and (settings.tunes_on_dev or not recipe.default_folds):
        keys, strata = storage.copy_keys(data)[train], list(labels_only.labels.values())
        held_out = stratified_parts(keys, strata, (1 - HELD_OUT_SHARE, HELD_OUT_SHARE), request.seed) == 1
        held_out = lenders.held_out(storage, data, train, held_out)
        if not held_out.any() or held_out.all():
            raise HatevizError(
                f"{counted(len(train), 'labelled row')} are too few to hold some out. "
                f"Label more, or use the linear recipe."
            )
        train, dev = train[~held_out], train[held_out]
        warnings.append(
            f"There is no labelled dev split, so {counted(len(dev), 'row')} of train are held out in its place."
        )
    if settings.may_borrow.get("teacher"):
        train = with_unlabelled(storage, data, train)
    roles = lenders.roles(storage, data, train, dev, warnings)
    if (english := [] if "encoder" in lenders.by_use else list(settings.english_only())) and not looks_english(
        storage.texts(data, train[:: max(1, len(train) // 500)])
    ):
        warnings.append(
            f"The texts do not look English, and these settings assume that they are: {', '.join(english)}. "
            "The linear recipe suits any language, as does the transformer recipe with a multilingual encoder."
        )
    return TrainPlan(data, tasks, recipe.model_class, settings, train, dev, folds, warnings, shares, lenders, roles)
