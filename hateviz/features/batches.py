"""Rows of token ids as batches of tensors."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from hateviz.schema import Ints

_TOKENS_PER_BATCH, _TOKENS_FOR_A_TRANSFORMER_ON_A_CPU = 8192, 1024
"""A recurrent layer needs many texts in each step. A transformer is quicker on what stays in the processor's cache."""


def batches_for_prediction(lengths: Ints, device: torch.device, for_transformer: bool) -> Iterator[Ints]:
    tokens = _TOKENS_FOR_A_TRANSFORMER_ON_A_CPU if for_transformer and device.type == "cpu" else _TOKENS_PER_BATCH
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        end = start + max(1, tokens // int(lengths[order[start]]))
        yield order[start:end]
        start = end


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Ids filled up with 0, and their mask. An empty row counts as one blank."""
    lengths = np.array([max(1, len(row)) for row in rows])
    ids = np.zeros((len(rows), lengths.max()), dtype=np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    mask = np.arange(ids.shape[1]) < lengths[:, None]
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)
