"""Quicker matrix products for a network that is only predicting, on a CPU.

torch multiplies float32 with MKL, which leaves AVX-512 unused on an AMD processor. oneDNN, which torch also carries,
uses it. Without AVX-512, MKL is the quicker. Nothing in a network is changed: the choice holds for one
thread, within `predicting`.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from hateviz.errors import HatevizError, listed, quoted

Layer = Callable[[Tensor], Tensor]

PRECISIONS = ("float32", "bfloat16")
_FEWEST_ROWS, _FEWEST_WEIGHTS = 32, 4096
"""oneDNN compiles a kernel for each shape, which a smaller product does not repay."""

# Nearly every batch has a new shape. Keeping oneDNN's usual 1,024 compiled kernels costs gigabytes and saves nothing.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "48")


def has_bfloat16() -> bool:
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def chosen_precision() -> str:
    name = os.environ.get("HATEVIZ_PRECISION") or PRECISIONS[0]
    if name not in PRECISIONS:
        raise HatevizError(f"HATEVIZ_PRECISION is {quoted(name)}. It can be {listed(PRECISIONS)}.")
    return name


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return product


def _laid_out(weight: Tensor) -> Tensor:
    blocks: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 256)
    return blocks


def _has_avx512() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_f"))


@cache
def _has_onednn() -> bool:
    """The two operations are those of torch's compiler and not public, so they are tried before they are trusted."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return False
    inputs, weight = torch.arange(12.0).view(4, 3), torch.arange(6.0).view(2, 3)
    try:
        return torch.equal(_product(inputs, _laid_out(weight), torch.ones(2)), inputs @ weight.T + 1)
    except (AttributeError, RuntimeError, TypeError):
        return False


class _QuickProducts(TorchFunctionMode):
    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype
        self._prepared: dict[int, tuple[Tensor, Tensor]] = {}
        """By a weight's id. The weight is held too, so that no other tensor can take that id."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is linear and not kwargs and args[0].numel() >= _FEWEST_ROWS * args[0].shape[-1]:
            return self.layer(*args[1:])(args[0])
        return func(*args, **kwargs or {})

    def layer(self, weight: Tensor, bias: Tensor | None = None) -> Layer:
        # Other tensors than parameters are made on the way, so there may be no end of them.
        is_plain = isinstance(weight, torch.nn.Parameter) and weight.is_cpu and weight.dtype == torch.float32
        if not is_plain or weight.ndim != 2 or weight.numel() < _FEWEST_WEIGHTS or torch.is_autocast_enabled("cpu"):
            return partial(linear, weight=weight, bias=bias)
        if id(weight) not in self._prepared:
            self._prepared[id(weight)] = weight, _laid_out(weight.to(self._dtype))
        dtype, prepared = self._dtype, self._prepared[id(weight)][1]
        bias = None if bias is None else bias.to(dtype).contiguous()
        return lambda inputs: _product(inputs.to(dtype).contiguous(), prepared, bias).float()


_products: ContextVar[_QuickProducts | None] = ContextVar("products", default=None)


def linear_layer(weight: Tensor, bias: Tensor) -> Layer:
    """A linear layer as `predicting` runs it, for a loop that calls it many times."""
    products = _products.get()
    return products.layer(weight, bias) if products else partial(linear, weight=weight, bias=bias)


@contextmanager
def predicting(precision: str = "float32") -> Iterator[None]:
    """No gradients, and quick products. No weight may change meanwhile. bfloat16 needs a processor that has it."""
    dtype = torch.bfloat16 if precision == "bfloat16" and has_bfloat16() else torch.float32
    products = _QuickProducts(dtype) if _has_avx512() and _has_onednn() else None
    before = _products.set(products)
    try:
        with torch.no_grad(), products or nullcontext():
            yield
    finally:
        _products.reset(before)
