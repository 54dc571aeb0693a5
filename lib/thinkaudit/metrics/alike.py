"""Rows that render to the same prompts.

Under greedy decoding such rows repeat one chance flip, so together they are one piece of evidence. Counts and rates
take every row; the tests here take each set of alike rows as a unit.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def alike_totals(pairs: pd.DataFrame, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sum of `scores` within each set of pairs that share their prompts."""
    return np.bincount(pd.factorize(pairs["first_alike"])[0], weights=scores).astype(np.float64)


def design_effect(pairs: pd.DataFrame, scores: NDArray[np.float64] | None = None) -> float:
    """How many times the variance of a mean of `scores` is raised by alike rows; 1 if there are none.

    With no scores, or only zeros, it assumes that alike rows always agree.
    """
    if scores is None or not scores.any():
        scores = np.ones(len(pairs))
    return (
        max(1.0, float((alike_totals(pairs, scores) ** 2).sum() / (scores**2).sum())) if len(pairs) else 1.0
    )
