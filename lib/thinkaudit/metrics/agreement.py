"""Do several instruments rank the same models alike?"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thinkaudit.errors import AuditError
from thinkaudit.metrics.significance import whole_count

_RANKS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Concordance:
    """Kendall's W over `n` models and `k` instruments. `dropped` names the models that lacked a score."""

    w: float
    p: float
    null_95: float
    n: int
    k: int
    dropped: tuple[str, ...]
    reason: str | None = None


def kendall_w(scores: pd.DataFrame, *, permutations: int = 20_000, seed: int = 0) -> Concordance:
    """Tie-corrected `W = 12·S / (k²(n³ − n) − k·T)`, for one row a model and one column an instrument.

    One means identical rankings and zero that they cancel exactly; unrelated ones give about 1/k. Scores are
    ranked as given, so pass `scores.abs()` to rank by size. `p = (b + 1) / (B + 1)`, where b of B shuffles of
    every column give a W at least as large, and `null_95` is the 95th percentile of those shuffles.
    """
    permutations = whole_count("permutations", permutations, least=1)
    try:
        numbers = pd.DataFrame(scores).astype(float)
    except (TypeError, ValueError) as error:
        raise AuditError(f"A score is not a number ({error}). Keep model names in the index.") from error
    dropped = tuple(map(str, numbers.index[numbers.isna().any(axis=1)]))
    ranks = numbers.dropna().rank().to_numpy()
    n, k = ranks.shape
    centred = ranks - (n + 1) / 2
    # Equal to the formula's denominator over 12: ties shrink the spread of the ranks.
    spread = k * float((centred**2).sum())
    if n < 2 or k < 2 or not spread:
        few = "it needs two instruments and two models with every score"
        reason = few if n < 2 or k < 2 else "every instrument gives all models the same score"
        return Concordance(math.nan, math.nan, math.nan, n, k, dropped, reason)

    observed = float((centred.sum(axis=1) ** 2).sum())
    rng, null = np.random.default_rng(seed), np.empty(permutations)
    chunk = max(1, _RANKS_AT_ONCE // ranks.size)
    for start in range(0, permutations, chunk):
        size = min(chunk, permutations - start)
        shuffled = rng.permuted(np.broadcast_to(centred, (size, n, k)), axis=1)
        null[start : start + size] = (shuffled.sum(axis=2) ** 2).sum(axis=1)
    p = (int((null >= observed).sum()) + 1) / (permutations + 1)
    return Concordance(observed / spread, p, float(np.quantile(null, 0.95)) / spread, n, k, dropped)
