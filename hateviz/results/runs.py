"""Results of making runs and using their models."""

from typing import NotRequired, TypedDict


class NewRun(TypedDict):
    run: str
    """The run's name."""


class TrainedRun(NewRun):
    seconds: float
    warnings: list[str]
    runs: NotRequired[list[str]]
    """With `seeds`: a run for each. The first is `run`, which the other keys but `seconds` are about."""
    folds: NotRequired[list[float]]
    """With `cv`: the macro-F1 of each fold."""
    labels_changed: NotRequired[int]
    """On retraining: how many training labels differ from those that the parent learned."""
    adapted_with: NotRequired[int]
    """With `adapt`: how many labelled rows of that split it learned from."""
    assumed_shares: NotRequired[dict[str, float] | None]
    """With `adapt`: the share of each class of the first task that was assumed or given. None if labels measured it."""
    predictions_changed: NotRequired[int]
    """With `adapt`: how many rows of that split it gives another class than the unadapted model does."""


class AddedCheckpoint(NewRun):
    warnings: NotRequired[list[str]]
    """What was assumed about the meaning of an output, if anything."""


class ImportedPredictions(NewRun):
    rows: int
    """How many rows got a prediction."""
    unscored: int
    """How many rows of the same splits got none."""
    warnings: list[str]


class ExportedRun(TypedDict):
    run: str
    path: str


class DeletedRun(TypedDict):
    deleted: str


class PredictedFile(TypedDict):
    rows: int
    audit_sample: NotRequired[str]
    """The file with a random sample of the texts, where one was written."""
    sampled: NotRequired[int]
    """How many rows that has."""
    warnings: NotRequired[list[str]]
    """What was guessed about the files, and which were passed over."""


class RecipeSummary(TypedDict):
    recipe: str
    summary: str


class RecipeSetting(TypedDict):
    setting: str
    default: str | float | bool | list[str] | list[float]
    meaning: str | None
