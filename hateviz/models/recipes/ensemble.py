"""The attention-LSTM and the capsule network, stacked under an MLP."""

from typing import Annotated, Any, TypeVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from hateviz.features.device import device_of
from hateviz.models.folds import assign_parts
from hateviz.models.nn.network import Committee, Heads, Output, combined, full_mask
from hateviz.models.nn.network_model import WithAttention, WithCoupling
from hateviz.models.nn.routing import RoutingKind
from hateviz.models.nn.token_models import Size, VectorModel
from hateviz.models.nn.training import Feed, TrainingSettings, infer, train_network
from hateviz.models.protocol import Examples
from hateviz.models.recipes.attention import (
    AttentionLstm,
    AttentionNetwork,
    AttentionSettings,
    EncoderKind,
    PaperSettings,
)
from hateviz.models.recipes.capsule import Capsule, CapsuleNetwork, CapsuleSettings
from hateviz.models.settings import count
from hateviz.progress import SILENT, Progress
from hateviz.schema import Ints, Tasks
from hateviz.scoring import mean_macro_f1

P = TypeVar("P", bound=PaperSettings)

PARTS = ("attention-lstm", "capsule")


class EnsembleSettings(PaperSettings):
    folds: int = Field(
        5, ge=2, le=20, description="Both networks train once a fold; the MLP learns from the rows left out."
    )
    encoder: EncoderKind = "lstm"
    attention_size: Size = 300
    capsule_encoder_size: Size = 128
    routing: RoutingKind = "scaled"
    hidden: Annotated[int, count("Units in the MLP's hidden layer.")] = 200

    @property
    def inner_folds(self) -> int:
        return self.folds

    def _for_part(self, kind: type[P], **overrides: Any) -> P:
        """Each part keeps its recipe's own defaults, and takes whatever has been changed here. Both read one input."""
        changed = self.model_dump(include=set(PaperSettings.model_fields), exclude_defaults=True)
        return kind(**changed | {"flatten": self.flatten}, **overrides)

    @property
    def for_attention(self) -> AttentionSettings:
        return self._for_part(AttentionSettings, encoder=self.encoder, size=self.attention_size)

    @property
    def for_capsule(self) -> CapsuleSettings:
        return self._for_part(CapsuleSettings, routing=self.routing, size=self.capsule_encoder_size)


def _evidence(parts: list[list[Tensor]]) -> Tensor:
    return torch.cat([z - z.mean(-1, keepdim=True) for logits in parts for z in logits], -1)


class Stacker(nn.Module):
    """It starts as the mean of the parts, and the MLP learns what to add to that."""

    def __init__(self, tasks: Tasks, hidden: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(len(PARTS) * sum(len(task.classes) for task in tasks), hidden)
        self.heads = Heads(hidden, tasks)
        self._sizes = [len(task.classes) for task in tasks]
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)

    def forward(self, evidence: Tensor, mask: Tensor | None = None) -> Output:
        means = evidence.unflatten(-1, (len(PARTS), -1)).mean(-2).split(self._sizes, -1)
        return Output(
            [mean + added for mean, added in zip(means, self.heads(self.hidden(evidence).relu()), strict=True)]
        )


class Stack(nn.Module):
    def __init__(self, inputs: int, tasks: Tasks, settings: EnsembleSettings) -> None:
        super().__init__()
        attention, capsule = settings.for_attention, settings.for_capsule
        self.attention = Committee(AttentionNetwork(inputs, tasks, attention) for _ in range(settings.folds))
        self.capsule = Committee(CapsuleNetwork(inputs, tasks, capsule) for _ in range(settings.folds))
        self.stacker = Stacker(tasks, settings.hidden)

    @property
    def parts(self) -> dict[str, Committee]:
        return dict(zip(PARTS, (self.attention, self.capsule), strict=True))

    def weigh(self, parts: list[list[Tensor]]) -> list[Tensor]:
        logits: list[Tensor] = self.stacker(_evidence(parts)).logits
        return logits

    def forward(self, vectors: Tensor, mask: Tensor) -> Output:
        return combined([part(vectors, mask) for part in self.parts.values()], self.weigh)


class Ensemble(VectorModel[EnsembleSettings], WithAttention[EnsembleSettings], WithCoupling[EnsembleSettings]):
    settings_class = EnsembleSettings
    network: Stack

    def build(self) -> nn.Module:
        return Stack(self.inputs, self.tasks, self.settings)

    def logits_by_network(self, vectors: Tensor) -> dict[str, list[Tensor]]:
        vectors = self.from_trace(vectors)
        return {name: part(vectors, full_mask(vectors)).logits for name, part in self.network.parts.items()}

    def stack(self, logits: list[list[Tensor]]) -> list[Tensor]:
        return self.network.weigh(logits)

    def train(self, train: Examples, dev: Examples, seed: int, progress: Progress) -> None:
        folds, parts = self.settings.folds, self.network.parts
        fold_of_row = assign_parts(train, [1 / folds] * folds, seed)
        evidence = torch.zeros(len(train), self.network.stacker.hidden.in_features)
        trainers = (
            AttentionLstm(self.tasks, self.settings.for_attention),
            Capsule(self.tasks, self.settings.for_capsule),
        )
        for trainer in trainers:
            trainer.share_inputs(self)
        for fold in range(folds):
            left_out = fold_of_row == fold
            for index, (name, part) in enumerate(parts.items()):
                step = progress.step(fold * len(parts) + index, folds * len(parts), f"{name} {fold + 1}")
                trainers[index].train_part(part.members[fold], train.take(~left_out), dev, seed + fold, step)
            if left_out.any() and not self.borrowed.encoder:
                held_out_feed = self.feed(train.take(left_out).texts)
                evidence[left_out] = _evidence([infer(part.members[fold], held_out_feed) for part in parts.values()])

        dev_feed = self.feed(dev.texts)
        on_dev = {name: infer(part, dev_feed) for name, part in parts.items()}
        self.notes["parts_on_dev"] = {
            name: mean_macro_f1({t.name: z.numpy() for t, z in zip(self.tasks, logits, strict=True)}, dev.labels)
            for name, logits in on_dev.items()
        }
        # A tuned encoder has learned the left-out rows too, so they would teach the MLP nothing true of new ones.
        if self.borrowed.encoder:
            self.network.eval().requires_grad_(False)
            return
        data = (_as_feed(evidence), train), (_as_feed(_evidence(list(on_dev.values()))), dev)
        stacking = TrainingSettings(
            epochs=30,
            patience=10,
            checks=10,
            learning_rate=3e-4,
            stop_on=self.settings.stop_on,
            class_weights=self.settings.class_weights,
        )
        train_network(self.network.stacker, self.tasks, *data, stacking, seed, SILENT)
        self.network.eval()


def _as_feed(evidence: Tensor) -> Feed:
    def inputs(network: nn.Module, rows: Ints) -> tuple[Tensor, Tensor]:
        return evidence[rows].to(device_of(network)), torch.ones(len(rows), 1)

    return Feed(np.ones(len(evidence), dtype=np.int64), inputs)
