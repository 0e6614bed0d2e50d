"""The reproducibility paper's system: XGBoost on an LSTM's last state, sentiment and a lexicon."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from hateviz.errors import HatevizError
from hateviz.features.state import State
from hateviz.features.word_counts import Lexicon, sentiment
from hateviz.formats.lexicon import read_lexicon
from hateviz.models import boosting
from hateviz.models.base import BuiltInModel
from hateviz.models.folds import assign_parts
from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.token_models import DropoutRate, InputDropout, Size, VectorModel, VectorSettings, WordDropout
from hateviz.models.nn.training import BatchSize, Epochs, LearningRate, StopOn, infer
from hateviz.models.protocol import Examples, Model
from hateviz.models.settings import CommaSeparated, Steps
from hateviz.naming import operation
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import Floats, Scores, Tasks

Group = Literal["lstm", "sentiment", "lexicon"]
_GRID_FOLDS = 10


class LstmXgboostSettings(VectorSettings):
    steps: Steps = ("split_hashtags", "drop_mentions", "drop_punctuation", "lower")
    classifier: Literal["xgboost", "lstm"] = Field("xgboost", description="XGBoost on the features, or the LSTM alone.")
    features: Annotated[tuple[Group, ...], CommaSeparated] = Field(
        ("lstm",),
        min_length=1,
        description="What XGBoost sees.",
        json_schema_extra={"choices": ["lstm", "sentiment", "lexicon"]},
    )
    lexicon: str = Field(
        "", description="lexicon once fetched, or the path of a lexicon file.", json_schema_extra={"path": True}
    )
    eta: Annotated[tuple[Annotated[float, Field(ge=0, le=1)], ...], CommaSeparated] = Field(
        (0.0, 0.3, 1.0), min_length=1, description="XGBoost step sizes to try. 0 learns nothing."
    )
    gamma: Annotated[tuple[Annotated[float, Field(ge=0)], ...], CommaSeparated] = Field(
        (0.1, 1.0, 10.0), min_length=1, description="XGBoost split penalties to try."
    )
    grid: Literal["folds", "dev"] = Field("folds", description="Choose eta and gamma on 10 folds of train, or on dev.")
    size: Size = 50
    input_dropout: InputDropout = 0.25
    dropout: DropoutRate = 0.5
    epochs: Epochs = 10
    batch_size: BatchSize = 128
    word_dropout: WordDropout = 0.1
    learning_rate: LearningRate = 0.005
    stop_on: StopOn = "never"

    @property
    def groups(self) -> tuple[Group, ...]:
        return tuple(dict.fromkeys(self.features)) if self.classifier == "xgboost" else ("lstm",)

    @property
    def tunes_on_dev(self) -> bool:
        return super().tunes_on_dev or self.grid == "dev"

    def check_files(self) -> None:
        if "lexicon" in self.groups:
            if not self.lexicon:
                raise HatevizError(
                    "The lexicon features need a lexicon. Set lexicon=PATH, "
                    f"or get one with {operation('fetch')} and set lexicon=lexicon."
                )
            read_lexicon(given_path(self.lexicon))

    def english_only(self) -> Iterable[str]:
        return [*super().english_only(), *(["features=sentiment"] if "sentiment" in self.groups else [])]


class LstmNetwork(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: LstmXgboostSettings) -> None:
        super().__init__()
        self.input_dropout = Dropout(settings.input_dropout)
        self.encoder = Encoder("lstm", inputs, settings.size)
        self.dropout = Dropout(settings.dropout)
        self.heads = Heads(settings.size, tasks)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        features = self.encoder.summary(self.encoder(self.input_dropout(vectors), mask), mask)
        return Output(self.heads(self.dropout(features)), features=features)


class _Lstm(VectorModel[LstmXgboostSettings]):
    def build(self) -> nn.Module:
        return LstmNetwork(self.inputs, self.tasks, self.settings)

    def features(self, texts: Sequence[str]) -> Floats:
        return infer(self.network, self.feed(texts), lambda output: [output.features])[0].numpy()


class LstmXgboost(BuiltInModel[LstmXgboostSettings]):
    settings_class = LstmXgboostSettings

    def __init__(self, tasks: Tasks, settings: LstmXgboostSettings) -> None:
        super().__init__(tasks, settings)
        self._lstm = _Lstm(tasks, settings)
        self._lexicon = Lexicon([], [])
        self._boosted = tasks if settings.classifier == "xgboost" else ()
        self._boosters: dict[str, Any] = {}

    def submodel(self, task: str) -> Model:
        return self if self._boosted else self._lstm

    def words_read(self, text: str) -> Iterable[int] | None:
        return self._lstm.words_read(text) if self.settings.groups == ("lstm",) else None

    def _groups(self, texts: Sequence[str]) -> list[Floats]:
        makers = {"lstm": self._lstm.features, "sentiment": sentiment, "lexicon": self._lexicon.counts}
        return [makers[group](texts) for group in self.settings.groups]

    def learn(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        if "lexicon" in self.settings.groups:
            self._lexicon = Lexicon(*read_lexicon(given_path(self.settings.lexicon)))
        if "lstm" in self.settings.groups:
            self._lstm.borrowed = self.borrowed
            self._lstm.learn(train, dev, seed, progress.between(0, 0.5))
        if self._boosted:
            self._boost(train, dev, seed, progress.between(0.5, 1))

    def _boost(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        settings = self.settings
        features = np.hstack(self._groups(train.texts))
        fold_of_row = assign_parts(train, [1 / _GRID_FOLDS] * _GRID_FOLDS, seed)
        self.notes["grid"] = {}
        for index, task in enumerate(self.tasks):
            labels, classes = train.labels[task.name], len(task.classes)
            if settings.grid == "dev":
                trials = [((features, labels), (np.hstack(self._groups(dev.texts)), dev.labels[task.name]))]
            else:
                folds = [fold_of_row == fold for fold in np.unique(fold_of_row)]
                trials = [((features[~out], labels[~out]), (features[out], labels[out])) for out in folds]
            step = progress.step(index, len(self.tasks))
            eta, gamma = boosting.search_grid(
                trials, classes, settings.class_weights, (settings.eta, settings.gamma), seed, step
            )
            self.notes["grid"][task.name] = {"eta": eta, "gamma": gamma}
            self._boosters[task.name] = boosting.fit_booster(
                (features, labels), classes, settings.class_weights, eta, gamma, seed
            )

    def logits(self, texts: Sequence[str]) -> Scores:
        if not self._boosted:
            return self._lstm.logits(texts)
        features = np.hstack(self._groups(texts))
        return {name: boosting.booster_logits(booster, features) for name, booster in self._boosters.items()}

    def group_contributions(self, text: str, task: str) -> dict[str, Floats]:
        groups = self._groups([text])
        values = boosting.feature_contributions(self._boosters[task], np.hstack(groups))[0]
        blocks = np.split(values, np.cumsum([group.shape[1] for group in groups])[:-1], axis=1)
        return {name: block.sum(axis=1) for name, block in zip(self.settings.groups, blocks, strict=True)}

    def state(self) -> State:
        boosters = {f"booster.{i}": boosting.booster_to_bytes(b) for i, b in enumerate(self._boosters.values())}
        state = State(boosters, {"terms": self._lexicon.terms, "meanings": self._lexicon.meanings})
        return state.add("lstm", self._lstm.state()) if "lstm" in self.settings.groups else state

    def restore(self, state: State) -> None:
        self._lexicon = Lexicon(state.extras["terms"], state.extras["meanings"])
        for index, task in enumerate(self._boosted):
            self._boosters[task.name] = boosting.booster_from_bytes(state.arrays[f"booster.{index}"])
        if "lstm" in self.settings.groups:
            self._lstm.restore(state.part("lstm"))
