"""Rows that render to the same prompts.

Under greedy decoding such rows repeat one chance flip, so together they are one piece of evidence. Counts and rates
take every row; the tests here take each set of alike rows as a unit.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thinkaudit.metrics.estimate import NO_PAIRS, Estimate
from thinkaudit.metrics.intervals import padded_mean
from thinkaudit.metrics.significance import sign_flip_test


def alike_totals(pairs: pd.DataFrame, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sum of `scores` within each set of pairs that share their prompts."""
    return np.bincount(pd.factorize(pairs["first_alike"])[0], weights=scores).astype(np.float64)


def design_effect(pairs: pd.DataFrame, scores: NDArray[np.float64] | None = None) -> float:
    """How many times the variance of a mean of `scores` is raised by alike rows; 1 if there are none.

    With no scores, or only zeros, it assumes that alike rows always agree.
    """
    if pairs["first_alike"].is_unique:
        return 1.0
    if scores is None or not scores.any():
        scores = np.ones(len(pairs))
    return max(1.0, float((alike_totals(pairs, scores) ** 2).sum() / (scores**2).sum()))


def alike_mean(
    pairs: pd.DataFrame, scores: NDArray[np.float64], *, bound: float = 1, empty: str = NO_PAIRS
) -> Estimate:
    """The mean of one score a pair, with an interval that is widened by the design effect."""
    return padded_mean(scores, bound=bound, empty=empty, effect=design_effect(pairs, scores))


def alike_test(pairs: pd.DataFrame, scores: NDArray[np.float64]) -> float:
    """The exact two-sided p that whole-number scores balance, negating each set of alike rows as a whole."""
    return sign_flip_test(alike_totals(pairs, scores), two_sided=True) if len(pairs) else math.nan
