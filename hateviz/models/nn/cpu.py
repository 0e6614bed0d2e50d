"""Settings that keep a CPU quick, and its memory small, while a network runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

# Nearly every batch has a new shape. Keeping oneDNN's usual 1,024 compiled kernels costs gigabytes and saves nothing.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "48")


def has_bfloat16() -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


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
