"""The settings that every recipe shares. Forms, `--set` and checkpoints are all made from these."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_serializer
from pydantic.fields import FieldInfo

from hateviz.errors import HatevizError, listed, quoted, unknown
from hateviz.schema import Floats, Ints
from hateviz.text.steps import STEPS

IGNORE = "ignore"
CommaSeparated = BeforeValidator(
    lambda value: [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value
)


def _known_steps(steps: tuple[str, ...]) -> tuple[str, ...]:
    if unknown_steps := [step for step in steps if step not in STEPS]:
        raise ValueError(f"there is no step {listed(unknown_steps)}; the steps are {', '.join(STEPS)}")
    return steps


def count(description: str, maximum: int = 4096) -> Any:
    return Field(ge=1, le=maximum, description=description)


def rate(description: str) -> Any:
    return Field(ge=0, lt=1, description=description)


Steps = Annotated[
    tuple[str, ...],
    CommaSeparated,
    AfterValidator(_known_steps),
    Field(description="Preprocessing, in order.", json_schema_extra={"choices": list(STEPS)}),
]
ClassWeights = Annotated[
    Literal["none", "sqrt", "inverse"],
    Field(description="Weigh each class by the inverse of its share, by the root of that, or not at all."),
]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    threshold: Literal["half", "dev"] = Field(
        "half", description="Predict the likeliest class, or move the threshold to where dev scores best."
    )
    ignore: tuple[str, ...] = ()
    """Terms that are taken out of every text."""

    @model_serializer(mode="wrap")
    def _without_empty_ignore(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """A release that does not know the setting can then still read the rest."""
        return {name: value for name, value in dump(self).items() if name != IGNORE or value}

    @classmethod
    def offered(cls) -> dict[str, FieldInfo]:
        """The settings that are listed. The terms to ignore have an option of their own."""
        return {name: field for name, field in cls.model_fields.items() if name != IGNORE}

    @classmethod
    def parse(cls, settings: Mapping[str, Any]) -> Self:
        values = {key.strip().replace("-", "_"): value for key, value in settings.items()}
        for key in values.keys() - cls.model_fields.keys():
            raise unknown("setting", key, cls.offered())
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            name = f"The setting {problem['loc'][0]}" if problem["loc"] else "The settings"
            raise HatevizError(f"{name} cannot be {quoted(problem['input'])}: {reason}.") from error

    @property
    def tunes_on_dev(self) -> bool:
        return self.threshold == "dev"

    @property
    def fits_dev(self) -> bool:
        return False

    @property
    def inner_folds(self) -> int:
        return 1

    @property
    def may_borrow(self) -> dict[str, str]:
        """For each field of `Borrowed`, the setting's value that may name a run or a checkpoint to fill it."""
        return {}

    @property
    def to_tune(self) -> dict[str, dict[str, Any]]:
        """For those that are fine-tuned first if they name a Hugging Face encoder, the settings of `transformer`."""
        return {}

    def check_sources(self, borrowed: Collection[str]) -> None:
        """Refuse a value of `may_borrow` that is not among the `borrowed`, and names nothing else of use."""

    def check_files(self) -> None:
        """Refuse a missing or damaged input file before any long work starts."""

    def english_only(self) -> Iterable[str]:
        """The parts of this set-up that assume English."""
        return ()


class ContextSettings(Settings):
    """Of a recipe that can read what came before a text."""

    with_context: bool = Field(False, description="Also read what came before each text.")


def weighted_shares(shares: Floats, kind: str) -> Floats:
    """Rows by classes, each row weighed as its leading class is. A weight for each share would distort them."""
    leaders = (shares > 0) & (shares == shares.max(axis=1, keepdims=True))
    hard = leaders / np.maximum(leaders.sum(axis=1, keepdims=True), 1)
    weighted: Floats = shares * (hard @ class_weights(hard, shares.shape[1], kind))[:, None]
    return weighted


def class_weights(labels: Ints | Floats, classes: int, kind: str) -> Floats:
    """One weight a class, such that the mean over the labelled rows is 1. Soft labels are rows by classes."""
    counts = labels.sum(axis=0) if labels.ndim == 2 else np.bincount(labels[labels >= 0], minlength=classes)
    weights: Floats = np.maximum(counts, 1.0) ** -{"none": 0.0, "sqrt": 0.5, "inverse": 1.0}[kind]
    return weights * max(counts.sum(), 1) / max((weights * counts).sum(), 1e-12)
