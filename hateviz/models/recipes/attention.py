"""The attention-LSTM of the attention-capsule ensemble paper (its equations 1 to 3)."""

from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.network_model import WithAttention
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.token_models import DropoutRate, Flatten, Size, VectorModel, VectorSettings, WordDropout
from hateviz.models.nn.training import Adversarial, Averaging, Checks, LearningRate
from hateviz.models.settings import ClassWeights, Steps
from hateviz.schema import Tasks

EncoderKind = Annotated[Literal["lstm", "bigru", "bilstm"], Field(description="The recurrent layer.")]

STEPS = (
    "split_hashtags",
    "drop_mentions",
    "mark_repeats",
    "split_contractions",
    "placeholders",
    "spell_emoji",
    "lower",
)


class PaperSettings(VectorSettings):
    """What that paper's two networks have in common."""

    steps: Steps = STEPS
    dropout: DropoutRate = 0.25
    word_dropout: WordDropout = 0.15
    adversarial: Adversarial = 0.05
    learning_rate: LearningRate = 0.003
    averaging: Averaging = 3.0
    checks: Checks = 3
    class_weights: ClassWeights = "none"


class AttentionSettings(PaperSettings):
    encoder: EncoderKind = "lstm"
    size: Size = 300
    flatten: Flatten = 1.0


class AttentionNetwork(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: AttentionSettings) -> None:
        super().__init__()
        self.input_dropout = Dropout(settings.input_dropout)
        self.encoder = Encoder(settings.encoder, inputs, settings.size)
        self.dropout = Dropout(settings.dropout)
        width = self.encoder.width
        self.relevance = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))
        self.norm = nn.BatchNorm1d(width, momentum=0.1)
        self.heads = Heads(width, tasks)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        states = self.dropout(self.encoder(self.input_dropout(vectors), mask))
        attention = self.relevance(states).squeeze(-1).masked_fill(~mask, -torch.inf).softmax(-1)
        sentence = self.norm((attention[:, None] @ states).squeeze(1))
        return Output(self.heads(sentence), attention=attention)


class AttentionLstm(VectorModel[AttentionSettings], WithAttention[AttentionSettings]):
    settings_class = AttentionSettings

    def build(self) -> nn.Module:
        return AttentionNetwork(self.inputs, self.tasks, self.settings)
