"""The one training loop."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from hateviz.errors import HatevizError
from hateviz.features.batches import batches_for_prediction
from hateviz.features.device import device_of
from hateviz.features.inference import predicting
from hateviz.models.nn.cpu import mixed_precision, without_denormals
from hateviz.models.protocol import Examples
from hateviz.models.settings import ClassWeights, Settings, class_weights, count, weighted_shares
from hateviz.progress import CurvePoint, Progress
from hateviz.schema import Floats, Ints, Tasks
from hateviz.scoring import mean_macro_f1

Epochs = Annotated[int, count("The most passes over the training rows.", 1000)]
Patience = Annotated[int, count("Stop after this many epochs without a better dev result.", 1000)]
BatchSize = Annotated[int, Field(ge=2, le=4096, description="Rows in each step.")]
LearningRate = Annotated[float, Field(gt=0, le=1, description="Adam's step size.")]
StopOn = Annotated[
    Literal["macro_f1", "loss", "never"],
    Field(description="Keep the weights with the best dev score, the lowest dev loss, or the last."),
]
Schedule = Annotated[
    Literal["constant", "plateau", "linear"],
    Field(description="Keep the learning rate, halve it on a plateau, or warm it up and let it fall."),
]
Averaging = Annotated[
    float, Field(ge=0, le=20, description="Use a moving average of the weights over about this many epochs.")
]
Adversarial = Annotated[
    float,
    Field(ge=0, le=1, description="Train on vectors pushed the worst way by this share of their length; 0 is off."),
]
Checks = Annotated[int, count("How often in an epoch dev is scored.", 20)]

TUNING_EPOCHS, TUNING_LEARNING_RATE = 3, 1e-4
"""The defaults for fine-tuning an encoder."""

_PLATEAU_EPOCHS = 3
"""A shorter lull is usually noise in the dev score."""


class TrainingSettings(Settings):
    epochs: Epochs = 20
    patience: Patience = 4
    batch_size: BatchSize = 64
    learning_rate: LearningRate = 0.001
    schedule: Schedule = "constant"
    stop_on: StopOn = "macro_f1"
    checks: Checks = 1
    averaging: Averaging = 1.0
    adversarial: Adversarial = 0.0
    class_weights: ClassWeights = "sqrt"
    bfloat16: bool = Field(True, description="Train with 16-bit products, on a CPU that is quicker at them.")

    @property
    def tunes_on_dev(self) -> bool:
        return super().tunes_on_dev or self.stop_on != "never"


@dataclass(frozen=True)
class Feed:
    """Some texts, ready for a network."""

    lengths: Ints
    inputs: Callable[[nn.Module, Ints], tuple[Tensor, Tensor]]
    """The vectors and the mask of those rows."""
    runs_a_transformer: bool = False


def batches_for_training(lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """Rows of similar length, so that little is padding, with enough noise to mix them anew each epoch."""
    order = np.argsort(lengths * random.uniform(0.95, 1.05, len(lengths)) + random.random(len(lengths)))
    batches = np.array_split(order, max(1, len(order) // size))
    return [batches[i] for i in random.permutation(len(batches))]


def infer(
    network: nn.Module,
    feed: Feed,
    pick: Callable[..., list[Tensor]] = lambda out: out.logits,
    precision: str = "float32",
) -> list[Tensor]:
    """Some of the network's outputs for every row, in row order, on the CPU."""
    batches = list(batches_for_prediction(feed.lengths, device_of(network), feed.runs_a_transformer))
    with predicting(precision):
        outputs = [pick(network(*feed.inputs(network, rows))) for rows in batches]
    row_order = torch.from_numpy(np.argsort(np.concatenate(batches)))
    return [torch.cat(parts).float().cpu()[row_order] for parts in zip(*outputs, strict=True)]


class _Loss:
    def __init__(self, tasks: Tasks, examples: Examples, weighting: str, device: torch.device) -> None:
        self._labels, self._weights = list[Tensor](), list[Tensor]()
        for task in tasks:
            labels: Ints | Floats = examples.labels[task.name].clip(min=-1)
            weights = class_weights(labels, len(task.classes), weighting)
            if task.name in examples.shares:
                labels, weights = weighted_shares(examples.shares[task.name], weighting), np.ones_like(weights)
            self._labels.append(torch.tensor(labels, dtype=torch.float32 if labels.ndim == 2 else None).to(device))
            self._weights.append(torch.tensor(weights, dtype=torch.float32).to(device))

    def __call__(self, logits: list[Tensor], rows: Ints) -> Tensor:
        losses = [
            cross_entropy(z, labels[rows], weights, ignore_index=-1, reduction="sum")
            for z, labels, weights in zip(logits, self._labels, self._weights, strict=True)
        ]
        return torch.stack(losses).sum() / len(rows)


class _MovingAverage:
    """A copy of the network whose weights trail the trained ones. Dev is scored on it."""

    def __init__(self, network: nn.Module, steps: float) -> None:
        self.network = copy.deepcopy(network).eval()
        self._steps = steps
        frozen = {name for name, parameter in network.named_parameters() if not parameter.requires_grad}
        means, now = self.network.state_dict(), network.state_dict()
        self._pairs = [(means[name], now[name]) for name in now if now[name].is_floating_point() and name not in frozen]

    def update(self, step: int) -> None:
        # Early on the window is short, or the random start would linger in the average.
        weight = 1 / max(1.0, min(self._steps, step / 3))
        for mean, current in self._pairs:
            mean.lerp_(current, weight)


def _backward(network: nn.Module, feed: Feed, rows: Ints, loss: _Loss, settings: TrainingSettings) -> float:
    """Gather one batch's gradients; with `adversarial`, also those of its twin (Miyato et al. 2017)."""
    (vectors, mask), push = feed.inputs(network, rows), settings.adversarial

    def loss_on(inputs: Tensor) -> Tensor:
        with mixed_precision(inputs.device, settings.bfloat16):
            return loss(network(inputs, mask).logits, rows)

    nudge = torch.zeros_like(vectors, requires_grad=bool(push))
    value = loss_on(vectors + nudge if push else vectors)
    value.backward()
    if nudge.grad is not None:
        real = vectors.detach() * mask[..., None]
        scale = push * real.norm(dim=(1, 2), keepdim=True) / nudge.grad.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
        loss_on(real + scale * nudge.grad).backward()
    return value.item()


@without_denormals()
def train_network(
    network: nn.Module,
    tasks: Tasks,
    train: tuple[Feed, Examples],
    dev: tuple[Feed, Examples],
    settings: TrainingSettings,
    seed: int,
    progress: Progress,
) -> None:
    """Leave the network with its best weights, ready to predict."""
    (feed, examples), (dev_feed, dev_examples) = train, dev
    random = np.random.default_rng(seed)
    steps_per_epoch = max(1, len(feed.lengths) // settings.batch_size)
    steps = settings.epochs * steps_per_epoch
    check_every = math.ceil(steps_per_epoch / settings.checks)
    loss = _Loss(tasks, examples, settings.class_weights, device_of(network))
    dev_loss = _Loss(tasks, dev_examples, settings.class_weights, torch.device("cpu"))
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(trained, settings.learning_rate, fused=True)
    average = _MovingAverage(network, settings.averaging * steps_per_epoch)
    best, best_step, best_weights = -math.inf, 0, None
    cut, losses = 1.0, []

    network.train()
    epochs = (batches_for_training(feed.lengths, settings.batch_size, random) for _ in range(settings.epochs))
    for step, rows in enumerate((rows for epoch in epochs for rows in epoch), 1):
        if settings.schedule == "linear":
            cut = min(step / (0.1 * steps), (steps + 1 - step) / (0.9 * steps), 1.0)
        optimizer.param_groups[0]["lr"] = settings.learning_rate * cut
        optimizer.zero_grad()
        losses.append(_backward(network, feed, rows, loss, settings))
        if not math.isfinite(losses[-1]):
            raise HatevizError("Training diverged: the loss is no longer a number. Lower learning_rate.")
        nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
        optimizer.step()
        average.update(step)

        message = f"Epoch {math.ceil(step / steps_per_epoch)} of at most {settings.epochs}"
        if step % steps_per_epoch % check_every:
            progress(step / steps, message)
            continue
        if not len(dev_feed.lengths):  # only where nothing is chosen on dev
            continue
        logits = infer(average.network, dev_feed, precision="bfloat16" if settings.bfloat16 else "float32")
        by_task = {task.name: z.numpy() for task, z in zip(tasks, logits, strict=True)}
        score = mean_macro_f1(by_task, dev_examples.labels)
        progress(step / steps, message, CurvePoint(step / steps_per_epoch, float(np.mean(losses)), score))
        losses.clear()
        fit = -dev_loss(logits, np.arange(len(dev_feed.lengths))).item()
        # The loss settles ties, which a small dev split is full of.
        result = {"macro_f1": score + 1e-4 * fit, "loss": fit, "never": step}[settings.stop_on]
        if result > best:
            best = result
            best_step = step
            best_weights = copy.deepcopy(average.network.state_dict())
        elif step - best_step >= settings.patience * steps_per_epoch:
            break
        elif settings.schedule == "plateau" and step - best_step >= _PLATEAU_EPOCHS * steps_per_epoch:
            cut *= 0.5 ** (1 / settings.checks)

    network.load_state_dict(best_weights or average.network.state_dict())
    network.eval().requires_grad_(False).zero_grad()
