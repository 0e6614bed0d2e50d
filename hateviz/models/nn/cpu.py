"""Settings that keep a CPU quick while a network trains."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hateviz.features.inference import has_bfloat16


def mixed_precision(device: torch.device, enabled: bool) -> torch.autocast:
    """Products in bfloat16, on a processor that does them natively. The weights stay in float32."""
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled and device.type == "cpu" and has_bfloat16())


@contextmanager
def without_denormals() -> Iterator[None]:
    """Gradients that fade through a long text become denormal numbers, which slow a CPU severalfold."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
