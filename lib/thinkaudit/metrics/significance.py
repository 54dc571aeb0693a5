"""Exact tests, and Holm's correction."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from thinkaudit.errors import AuditError

SMALLEST_P = 1e-300


@dataclass(frozen=True)
class McNemar:
    """An exact test of b = c. `log10_p` stays exact where `p` is too small for a float."""

    b: int
    c: int
    log10_p: float

    @property
    def p(self) -> float:
        return 10**self.log10_p


def whole_count(name: str, value: object, *, least: int = 0) -> int:
    if not isinstance(value, Real) or not float(value).is_integer() or float(value) < least:
        raise AuditError(f"{name} is {value!r}. Give a whole number, {least} or more.")
    return int(float(value))


def mcnemar(b: int, c: int) -> McNemar:
    """The exact two-sided test that two kinds of discordant pair are equally likely.

    `p = min(1, 2·P[X ≤ min(b, c)])` for `X ~ Binomial(b + c, ½)`. A `log10_p` of 0 means no evidence of a
    difference, which includes b = c = 0. The result has `b`, `c`, `p` and `log10_p`, which stays exact where `p`
    is too small for a float.
    """
    b, c = whole_count("b", b), whole_count("c", c)
    if abs(b - c) <= 1:
        return McNemar(b, c, 0.0)
    return McNemar(b, c, min(0.0, (math.log(2) + _log_lower_tail(min(b, c), b + c)) / math.log(10)))


def binomial_excess(hits: int, misses: int) -> float:
    """The exact one-sided p that hits outnumber misses, when each is an independent toss of a fair coin."""
    return min(1.0, max(math.exp(_log_lower_tail(misses, hits + misses)), SMALLEST_P))


def _log_lower_tail(k: int, n: int) -> float:
    # Terms further down than this are too small to change a float.
    first = max(0, min(k, n // 2) - 20 * math.isqrt(n) - 20)
    return float(special.logsumexp(stats.binom.logpmf(np.arange(first, k + 1), n, 0.5)))


def sign_flip_test(scores: ArrayLike, *, two_sided: bool = False) -> float:
    """The exact p that whole-number scores sum to as much as they do, if each was as likely to be negated.

    Each row of the table gives one score, so anything may depend on anything within a row. With scores of
    ±1 this is the binomial test. A p below 1e-300 is returned as 1e-300.
    """
    values = np.asarray(scores, dtype=np.int64)
    if two_sided and values.sum() < 0:
        values = -values
    mass, lowest = np.ones(1), 0
    for size, rows in zip(*np.unique(np.abs(values[values != 0]), return_counts=True), strict=True):
        chances = stats.binom.pmf(np.arange(rows + 1), rows, 0.5)
        kept = np.flatnonzero(chances)
        grown = np.zeros(mass.size + size * (kept.size - 1))
        for offset in range(min(size, mass.size)):
            grown[offset::size] = np.convolve(mass[offset::size], chances[kept])
        mass, lowest = grown, lowest + size * kept[0]
    p = float(mass[max(0, values[values > 0].sum() - lowest) :].sum())
    return min(1.0, max(2 * p if two_sided else p, SMALLEST_P))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's adjusted p-values, in the order given. A NaN, a test that was not made, is left out."""
    p = np.asarray(p_values, dtype=float)
    if p.ndim != 1 or (p < 0).any() or (p > 1).any():
        raise AuditError(f"Holm's correction got {p_values!r}. Give a flat list of p-values from 0 to 1.")
    made = int((~np.isnan(p)).sum())
    order = np.argsort(p)[:made]
    adjusted = np.full(p.size, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(made, 0, -1)), 1)
    return adjusted
