"""Calls `avx2.c` or `vnni.c`, which give the same int8 products as PyTorch, bit for bit, in less time."""

import ctypes
from collections.abc import Callable

import torch
from torch import Tensor

from thinkaudit.inference.local.kernels.building import call, library

# OUTPUTS and WIDTH in each file.
_BLOCKS = {"avx2": (16, 32), "vnni": (64, 64)}


def can_multiply(kernel: str, codes: Tensor) -> bool:
    whole_blocks = all(size % block == 0 for size, block in zip(codes.shape, _BLOCKS[kernel], strict=True))
    return whole_blocks and library(kernel) is not None


def product(kernel: str, codes: Tensor, scales: Tensor) -> Callable[[Tensor], Tensor]:
    """For weights within ±63 and rows of whole numbers within ±127."""
    built = library(kernel)
    assert built is not None
    built.weight_bytes.restype = built.row_bytes.restype = ctypes.c_int64
    outputs, inputs = codes.shape
    weights = torch.empty(call(built.weight_bytes, outputs, inputs), dtype=torch.uint8)
    call(built.pack_weights, codes.contiguous(), outputs, inputs, weights)

    def multiply(rows: Tensor) -> Tensor:
        count, threads = len(rows), torch.get_num_threads()
        rows = rows.float().contiguous().view(count, inputs)
        packed = torch.empty(call(built.row_bytes, count, inputs), dtype=torch.uint8)
        result = torch.empty(count, outputs, dtype=torch.float32)
        call(built.multiply, rows, count, inputs, outputs, weights, scales, packed, result, threads)
        return result

    return multiply
