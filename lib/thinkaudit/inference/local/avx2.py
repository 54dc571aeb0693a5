"""Builds and calls `avx2.c`, which gives the same int8 products as FBGEMM, bit for bit, in less time."""

import ctypes
import logging
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

log = logging.getLogger(__name__)

# OUTPUTS and WIDTH in avx2.c.
_BLOCK_OUTPUTS, _BLOCK_INPUTS = 16, 32


def can_multiply(codes: Tensor) -> bool:
    outputs, inputs = codes.shape
    return outputs % _BLOCK_OUTPUTS == inputs % _BLOCK_INPUTS == 0 and _library() is not None


def product(codes: Tensor, scales: Tensor) -> Callable[[Tensor], Tensor]:
    """For weights within ±63 and rows of whole numbers within ±127."""
    library = _library()
    assert library is not None
    outputs, inputs = codes.shape
    weights = torch.empty(outputs * inputs, dtype=torch.uint8)
    norms = torch.empty(outputs // _BLOCK_OUTPUTS, inputs // _BLOCK_INPUTS, dtype=torch.float32)
    _call(library.pack_weights, codes.contiguous(), outputs, inputs, weights, norms)

    def multiply(rows: Tensor) -> Tensor:
        count, threads = len(rows), torch.get_num_threads()
        rows = rows.float().contiguous().view(count, inputs)
        packed = torch.empty(_call(library.row_bytes, count, inputs), dtype=torch.uint8)
        result = torch.empty(count, outputs, dtype=torch.float32)
        _call(library.multiply, rows, count, inputs, outputs, weights, norms, scales, packed, result, threads)
        return result

    return multiply


def _call(function: Callable[..., int], *arguments: Tensor | int) -> int:
    return function(
        *(ctypes.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else ctypes.c_int64(a) for a in arguments)
    )


@cache
def _library() -> ctypes.CDLL | None:
    """Compiling takes a second, so there is no build step and no cache to go stale."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        built, source = Path(folder) / "avx2.so", Path(__file__).with_suffix(".c")
        command = [
            os.environ.get("CC", "cc"),
            "-O3",
            "-mavx2",
            "-fopenmp",
            "-shared",
            "-fPIC",
            "-o",
            built,
            source,
        ]
        try:
            subprocess.run(command, check=True, capture_output=True)
            library = ctypes.CDLL(str(built))
        except (OSError, subprocess.CalledProcessError):
            log.info(
                "With a C compiler that has OpenMP, such as gcc, int8 would give the same results sooner."
            )
            return None
    library.row_bytes.restype = ctypes.c_int64
    return library
