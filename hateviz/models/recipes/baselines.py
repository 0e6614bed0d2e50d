"""The emoji-capsule paper's neural baselines: a BiLSTM with average pooling, and Kim's CNN."""

from typing import Annotated, cast

import torch
from torch import Tensor, nn

from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.stepping import LookedUp, can_step, convolve_by_word
from hateviz.models.nn.token_models import DropoutRate, Size, VectorModel, VectorSettings
from hateviz.models.settings import count
from hateviz.schema import Tasks

_FILTER_WIDTHS = (3, 4, 5)


class AverageSettings(VectorSettings):
    size: Size = 100
    dropout: DropoutRate = 0.25


class CnnSettings(VectorSettings):
    filters: Annotated[int, count("Filters of each width: 3, 4 and 5 tokens.")] = 100
    dropout: DropoutRate = 0.5


class AverageNetwork(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: AverageSettings) -> None:
        super().__init__()
        self.input_dropout = Dropout(settings.input_dropout)
        self.encoder = Encoder("bilstm", inputs, settings.size)
        self.dense = nn.Sequential(
            nn.Linear(self.encoder.width + inputs, settings.size), nn.ReLU(), Dropout(settings.dropout)
        )
        self.heads = Heads(settings.size, tasks)

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        vectors = self.input_dropout(vectors)
        mean = (vectors * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        summary = self.encoder.summary(self.encoder(vectors, mask), mask)
        return Output(self.heads(self.dense(torch.cat([summary, mean], -1))))


class CnnNetwork(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: CnnSettings) -> None:
        super().__init__()
        self.input_dropout = Dropout(settings.input_dropout)
        self.filters = nn.ModuleList(nn.Conv1d(inputs, settings.filters, w, padding=w // 2) for w in _FILTER_WIDTHS)
        self.dropout = Dropout(settings.dropout)
        self.heads = Heads(settings.filters * len(_FILTER_WIDTHS), tasks)

    def _convolved(self, vectors: Tensor, mask: Tensor) -> list[Tensor]:
        if isinstance(vectors, LookedUp) and can_step(vectors):
            return [convolve_by_word(vectors, mask, cast(nn.Conv1d, layer)) for layer in self.filters]
        channels = (vectors * mask[..., None]).mT
        return [layer(channels)[..., : mask.shape[1]].mT for layer in self.filters]

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        pooled = [
            (found.relu() * mask[..., None]).amax(1) for found in self._convolved(self.input_dropout(vectors), mask)
        ]
        return Output(self.heads(self.dropout(torch.cat(pooled, -1))))


class BiLstmAverage(VectorModel[AverageSettings]):
    settings_class = AverageSettings

    def build(self) -> nn.Module:
        return AverageNetwork(self.inputs, self.tasks, self.settings)


class Cnn(VectorModel[CnnSettings]):
    settings_class = CnnSettings

    def build(self) -> nn.Module:
        return CnnNetwork(self.inputs, self.tasks, self.settings)
