"""Rows of token ids as batches of tensors."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from hateviz.schema import Ints

_TOKENS_PER_BATCH = 4096


def batches_for_prediction(lengths: Ints) -> Iterator[Ints]:
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        end = start + max(1, _TOKENS_PER_BATCH // int(lengths[order[start]]))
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
