"""Attention for an unpadded batch, plugged into transformers' own model code.

The tokens of all sequences pass through the linear layers as one flat row. Here they part again: each span attends
to its own sequence's cache, so its arithmetic never depends on what else is in the batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "thinkaudit_unpadded"

# Prompts attend in blocks at fixed positions. A block then has the same bits whether it is computed or copied
# from another prompt that begins the same way.
BLOCK = 16
# With fewer query rows, MKL's sums depend on the number of threads.
_FEWEST_ROWS = 4


class Cache:
    """One sequence's keys and values. Memory is reserved whole, and on a CPU is only used once written."""

    def __init__(self, config: Any, length: int, dtype: torch.dtype, device: torch.device) -> None:
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        shape = (config.num_hidden_layers, 2, 1, config.num_key_value_heads, length, width)
        self.layers = torch.empty(shape, dtype=dtype, device=device).unbind()


@dataclass(frozen=True)
class Span:
    """Consecutive tokens of one sequence, from position `start`."""

    cache: Cache
    start: int
    tokens: Sequence[int]
    donor: Cache | None = None
    """Holds the positions before `start`. It may be filled by an earlier span of the same pass."""
    trial: bool = False
    """Leave the cache as it was."""


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    spans: Sequence[Span],
    **_: Any,
) -> tuple[Tensor, None]:
    groups = query.shape[1] // key.shape[1]
    # Query heads that share a key head become extra query rows, so the keys are never repeated.
    queries = query.unflatten(1, (-1, groups)).transpose(2, 3).flatten(2, 3)
    queries = pad(queries, (0, 0, 0, _FEWEST_ROWS)).contiguous()
    entries = torch.stack([key, value])
    outputs, offset = [], 0
    for span in spans:
        stored = span.cache.layers[module.layer_idx]
        length, end = len(span.tokens), span.start + len(span.tokens)
        if span.donor is not None:
            stored.narrow(3, 0, span.start).copy_(
                span.donor.layers[module.layer_idx].narrow(3, 0, span.start)
            )
        slot = stored.narrow(3, span.start, length)
        overwritten = slot.clone() if span.trial else None
        slot.copy_(entries.narrow(3, offset, length))
        for first in range(span.start, end, BLOCK):
            count = min(BLOCK, end - first)
            keys, values = stored.narrow(3, 0, first + count).unbind()
            wanted = count * groups
            rows = queries.narrow(2, (offset + first - span.start) * groups, max(wanted, _FEWEST_ROWS))
            mask = None if count == 1 else _causal_mask(first, count, groups, query.dtype, query.device)
            attended = scaled_dot_product_attention(rows, keys, values, mask, scale=scaling)
            outputs.append(attended if wanted >= _FEWEST_ROWS else attended.narrow(2, 0, wanted))
        if overwritten is not None:
            slot.copy_(overwritten)
        offset += length
    return torch.cat(outputs, dim=2).unflatten(2, (-1, groups)).transpose(1, 2).flatten(2, 3), None


@lru_cache(maxsize=128)
def _causal_mask(first: int, count: int, groups: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    mask = torch.full((count, first + count), -torch.inf, dtype=dtype, device=device).triu(first + 1)
    return pad(mask.repeat_interleave(groups, dim=0), (0, 0, 0, max(0, _FEWEST_ROWS - count * groups)))


AttentionInterface.register(NAME, attend)
