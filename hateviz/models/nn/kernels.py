"""Matrix products and tanh, by the quickest kernels that the processor has.

torch multiplies float32 through MKL, which runs at half speed on AMD's processors. oneDNN, which torch also
ships, is quick on both makes, and twice as quick again in bfloat16.
"""

import os

import numpy as np
import torch
from torch import Tensor, nn

# Nearly every batch has a new shape. Keeping the usual 1,024 compiled kernels costs gigabytes and saves nothing.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "48")

_ON_X86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_ONEDNN_LINEAR = getattr(torch.ops.mkldnn, "_linear_pointwise", None) if _ON_X86 else None
_FEWEST_ROWS = 16
"""oneDNN compiles a kernel for each shape, which a smaller product never earns back."""


def mixed_precision(device: torch.device, wanted: bool) -> torch.autocast:
    """Products in bfloat16, on a processor that does them natively. The weights stay in float32."""
    native = device.type == "cpu" and _ON_X86 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and native)


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    plain = values.is_cpu and values.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if _ONEDNN_LINEAR and plain and not torch.is_grad_enabled() and values.shape[:-1].numel() >= _FEWEST_ROWS:
        product: Tensor = _ONEDNN_LINEAR(values, weight, bias, "none", [], "")
        return product
    return nn.functional.linear(values, weight, bias)


def tanh(values: Tensor) -> Tensor:
    """MKL's float32 tanh is several times as slow as this. In bfloat16 the subtraction would lose small values."""
    if values.dtype == torch.float32 and values.is_cpu and not torch.is_grad_enabled():
        return values.mul(2).sigmoid_().mul_(2).sub_(1)
    return values.tanh()


class Tanh(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return tanh(values)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def project(values: Tensor, weight: Tensor, bias: Tensor, repeats: bool) -> Tensor:
    """A linear layer. With `repeats`, a row that occurs many times, as a word's vector does, is multiplied once."""
    rows, shape = values.flatten(0, -2), (*values.shape[:-1], len(weight))
    if repeats and rows.is_cpu and not torch.is_grad_enabled():
        fingerprints = rows[:, :16].double().numpy() @ np.sqrt(np.arange(2, 2 + min(16, rows.shape[1])))
        first, places = map(torch.from_numpy, np.unique(fingerprints, return_index=True, return_inverse=True)[1:])
        distinct = rows.index_select(0, first)
        if torch.equal(distinct.index_select(0, places), rows):
            return linear(distinct, weight, bias).index_select(0, places).view(shape)
    return linear(rows, weight, bias).view(shape)
