"""The emoji-capsule paper's network, with the layer sizes of its authors' code."""

from typing import Annotated, Literal

from pydantic import Field
from torch import Tensor, nn

from hateviz.features.emoji_vectors import WithEmoji, projected
from hateviz.features.state import State
from hateviz.features.word_vectors import Vectors, default_vectors, read_table
from hateviz.formats.vectors import check_vectors
from hateviz.models.folds import assign_parts
from hateviz.models.nn.network import Committee, Dropout, Heads, Output
from hateviz.models.nn.network_model import WithCoupling
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.routing import CapsuleLayer, CapsuleSize, Routings, RoutingSettings
from hateviz.models.nn.token_models import DropoutRate, InputDropout, Size, VectorModel, VectorSettings, WordDropout
from hateviz.models.nn.training import Averaging, LearningRate, Patience, Schedule
from hateviz.models.protocol import Examples
from hateviz.models.settings import Steps, count
from hateviz.places import given_path
from hateviz.progress import Progress
from hateviz.schema import Tasks

_DENSE = 100


class EmojiCapsuleSettings(RoutingSettings, VectorSettings):
    steps: Steps = ("split_hashtags", "drop_mentions", "drop_punctuation", "lower")
    emoji: Literal["shared", "concatenated", "none"] = Field(
        "shared", description="Put emoji in the words' space, give them units of their own, or drop them."
    )
    emoji_vectors: str = Field(
        "",
        description="emoji2vec once fetched, or the path of a vector file. Empty makes them from the emoji's names.",
        json_schema_extra={"path": True},
    )
    folds: Annotated[
        int, count("Average this many networks, each stopped on its own fold. With 1, dev stops it.", 20)
    ] = 5
    encoder: Literal["bigru", "bilstm"] = Field("bigru", description="The recurrent layer.")
    size: Size = 100
    input_dropout: InputDropout = 0.5
    word_dropout: WordDropout = 0.2
    dropout: DropoutRate = 0.3
    capsule_size: CapsuleSize = 10
    routings: Routings = 4
    schedule: Schedule = "plateau"
    learning_rate: LearningRate = 0.002
    averaging: Averaging = 2.0
    patience: Patience = 4

    @property
    def all_steps(self) -> tuple[str, ...]:
        return ("drop_emoji", *self.steps) if self.emoji == "none" else self.steps

    @property
    def inner_folds(self) -> int:
        return self.folds

    @property
    def tunes_on_dev(self) -> bool:
        return super().tunes_on_dev if self.folds == 1 else self.threshold == "dev" or bool(self.to_tune)

    def check_files(self) -> None:
        if self.emoji_vectors:
            check_vectors(given_path(self.emoji_vectors))


class EmojiCapsuleNetwork(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: EmojiCapsuleSettings) -> None:
        super().__init__()
        self.input_dropout = Dropout(settings.input_dropout, spatial=True)
        self.encoder = Encoder(settings.encoder, inputs, settings.size)
        self.capsules = CapsuleLayer(self.encoder.width, settings)
        self.dense = nn.Sequential(
            nn.Flatten(),
            nn.Linear(settings.capsules * settings.capsule_size, _DENSE),
            nn.ReLU(),
            nn.BatchNorm1d(_DENSE),
            Dropout(settings.dropout),
            Heads(_DENSE, tasks),
        )

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        output: Output = self.capsules(self.encoder(self.input_dropout(vectors), mask), mask, self.dense)
        return output


class EmojiCapsule(VectorModel[EmojiCapsuleSettings], WithCoupling[EmojiCapsuleSettings]):
    settings_class = EmojiCapsuleSettings
    network: Committee

    def prepare(self, train: list[list[str]], dev: list[list[str]], progress: Progress) -> None:
        super().prepare(train, dev, progress)
        words = default_vectors() if self.contextual else self.vectors
        side_by_side, table = self.settings.emoji == "concatenated" and not self.contextual, None
        if self.settings.emoji_vectors and self.settings.emoji != "none":
            table = read_table(given_path(self.settings.emoji_vectors), (), progress)
            if not side_by_side and table.size != words.size:
                table = projected(table, words)
        if not self.contextual:
            self.vectors = WithEmoji(words, table, side_by_side)
        elif self.settings.emoji != "none":
            self.contextual.emoji = WithEmoji(words, table, side_by_side)

    def restore_vectors(self, state: State) -> Vectors:
        return WithEmoji.restore(state)

    def build(self) -> nn.Module:
        return Committee(
            EmojiCapsuleNetwork(self.inputs, self.tasks, self.settings) for _ in range(self.settings.folds)
        )

    def train(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        folds = self.settings.folds
        if folds == 1:
            self.train_part(self.network.members[0], train, dev, seed, progress)
            return
        fold_of_row = assign_parts(train, [1 / folds] * folds, seed)
        for fold, member in enumerate(self.network.members):
            left_out = fold_of_row == fold
            step = progress.step(fold, folds, f"network {fold + 1}")
            self.train_part(member, train.take(~left_out), train.take(left_out), seed + fold, step)
