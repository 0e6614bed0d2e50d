"""Where tensors live, and how randomness stays inside one training."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from hateviz.errors import HatevizError, first_line, quoted

_generator_lock = threading.RLock()


def best_device() -> torch.device:
    # Apple's GPU back end is not safe across threads, so only the main one gets it: never a tab of the app.
    may_use_mps = threading.current_thread() is threading.main_thread()
    if name := os.environ.get("HATEVIZ_DEVICE"):
        try:
            return torch.zeros(1, device="cpu" if name.startswith("mps") and not may_use_mps else name).device
        except (RuntimeError, AssertionError) as error:
            raise HatevizError(f"HATEVIZ_DEVICE is {quoted(name)}: {first_line(error)}. Unset it.") from error
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if may_use_mps and torch.backends.mps.is_available() else "cpu")


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Layers draw from torch's global generator, so threads take turns to borrow it, and put it back as it was."""
    with _generator_lock, torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield
