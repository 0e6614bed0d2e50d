"""Other ways to run a network, for `speed` to try. Each takes the place of hateviz's own in this process."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from hateviz.features import inference
from hateviz.models.nn import network_model
from hateviz.models.nn.training import Feed, infer

Forward = Callable[[Tensor, Tensor], Tensor]
_EXAMPLE = np.zeros(2, dtype=int)


class _FirstLogits(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.network(vectors, mask).logits[0]


class _Converted(nn.Module):
    def __init__(self, network: nn.Module, forward: Forward) -> None:
        super().__init__()
        self.network, self.forward = network, forward


def _run_through(convert: Callable[[nn.Module, tuple[Tensor, Tensor]], Forward]) -> None:
    converted: dict[nn.Module, nn.Module] = {}

    def instead(network: nn.Module, feed: Feed, precision: str) -> list[Tensor]:
        if network not in converted:
            converted[network] = _Converted(network, convert(_FirstLogits(network), feed.inputs(network, _EXAMPLE)))
        same = Feed(feed.lengths, lambda _, rows: feed.inputs(network, rows), feed.runs_a_transformer)
        return infer(converted[network], same, lambda logits: [logits])

    network_model.infer = instead


def torch_int8() -> None:
    """Every linear layer, also those within a recurrent layer's steps."""

    def layer(products: inference._QuickProducts, weight: Tensor, bias: Tensor | None = None) -> inference.Layer:
        if id(weight) not in products._prepared:
            scales, zeros = weight.abs().amax(1) / 127, torch.zeros(len(weight), dtype=torch.int64)
            rounded = torch.quantize_per_channel(weight.detach(), scales, zeros, 0, torch.qint8)
            products._prepared[id(weight)] = weight, torch.ops.quantized.linear_prepack(rounded, bias)
        return lambda inputs: torch.ops.quantized.linear_dynamic(inputs, products._prepared[id(weight)][1], True)

    inference._QuickProducts.layer, inference._has_avx512 = layer, lambda: True


def onnx(int8: bool) -> None:
    # The exporter does not know the first, and fixes the batch's size in the second.
    Tensor.mT = property(lambda values: values.transpose(-1, -2))
    Tensor.unflatten = lambda values, axis, sizes: values.reshape(*values.shape[:axis], *sizes)

    def convert(network: nn.Module, example: tuple[Tensor, Tensor]) -> Forward:
        names, options = ["vectors", "mask"], onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "network.onnx")
            axes = {name: {0: "texts", 1: "tokens"} for name in names}
            torch.onnx.export(network.eval(), example, file, input_names=names, dynamic_axes=axes, dynamo=False)
            if int8:
                quantize_dynamic(file, file, ["MatMul", "LSTM"], per_channel=True, reduce_range=True)
            session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        return lambda vectors, mask: torch.from_numpy(
            session.run(None, {"vectors": vectors.numpy(), "mask": mask.numpy()})[0]
        )

    _run_through(convert)
