"""Where tensors live, and how randomness stays inside one training."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from hateviz.errors import HatevizError, first_line, quoted


def best_device() -> torch.device:
    if name := os.environ.get("HATEVIZ_DEVICE"):
        try:
            return torch.zeros(1, device=name).device
        except (RuntimeError, AssertionError) as error:
            raise HatevizError(f"HATEVIZ_DEVICE is {quoted(name)}: {first_line(error)}. Unset it.") from error
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers draw from torch's global generator, so it is borrowed and then put back as it was."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
