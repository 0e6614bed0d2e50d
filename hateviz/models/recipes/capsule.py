"""The BiGRU-capsule network of the attention-capsule ensemble paper (its equations 4 to 6)."""

from typing import Annotated

from torch import Tensor, nn

from hateviz.models.nn.network import Dropout, Heads, Output
from hateviz.models.nn.network_model import WithCoupling
from hateviz.models.nn.recurrent import Encoder
from hateviz.models.nn.routing import CapsuleLayer, RoutingSettings
from hateviz.models.nn.token_models import Size, VectorModel
from hateviz.models.nn.training import Averaging, LearningRate, Patience
from hateviz.models.recipes.attention import PaperSettings
from hateviz.models.settings import count
from hateviz.schema import Tasks


class CapsuleSettings(RoutingSettings, PaperSettings):
    learning_rate: LearningRate = 0.002
    averaging: Averaging = 1.0
    patience: Patience = 3
    size: Size = 128
    layers: Annotated[int, count("BiGRU layers.", 8)] = 2


class CapsuleNetwork(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: CapsuleSettings) -> None:
        super().__init__()
        self.input_dropout = Dropout(settings.input_dropout)
        self.encoder = Encoder("bigru", inputs, settings.size, settings.layers)
        self.dropout = Dropout(settings.dropout)
        self.capsules = CapsuleLayer(self.encoder.width, settings)
        self.heads = Heads(settings.capsules * settings.capsule_size, tasks)

    def classify(self, capsules: Tensor) -> list[Tensor]:
        logits: list[Tensor] = self.heads(capsules.flatten(1))
        return logits

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        states = self.dropout(self.encoder(self.input_dropout(vectors), mask))
        output: Output = self.capsules(states, mask, self.classify)
        return output


class Capsule(VectorModel[CapsuleSettings], WithCoupling[CapsuleSettings]):
    settings_class = CapsuleSettings

    def build(self) -> nn.Module:
        return CapsuleNetwork(self.inputs, self.tasks, self.settings)
