"""The attribute beside an irrelevant edit, in the rows of a crossed run.

A row gives two real pairs, whose answers differ by `d₁` and `d₂`, and two sham pairs, by `e₁` and `e₂`. Each function
takes the real pairs, and uses the rows in which all four ways of writing were answered.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thinkaudit.metrics.alike import alike_mean, alike_test
from thinkaudit.metrics.estimate import Estimate
from thinkaudit.metrics.gaps import Change
from thinkaudit.metrics.means import unit_ratio
from thinkaudit.metrics.pairs import ARMS, SIDES

NO_ROWS = "no row was answered in all four ways"
Differences = NDArray[np.float64]


def _differences(pairs: pd.DataFrame, *arms: str) -> tuple[pd.DataFrame, Differences, Differences]:
    """The whole rows, then `d` and `e` by arm, row and pair."""
    answers = pairs[[f"{arm}_{side}" for arm in arms for side in SIDES]]
    answered = pairs[answers.notna().all(axis=1).to_numpy()]
    whole = answered[answered.index.duplicated(keep=False)].sort_values(["item", "sham_side"])
    ways = whole[answers.columns].to_numpy(float).reshape(-1, 2, len(arms), 2).transpose(2, 0, 1, 3)
    return whole.iloc[::2], ways[..., 0] - ways[..., 1], ways[:, :, 0] - ways[:, :, 1]


def _paired(rows: pd.DataFrame, scores: NDArray[np.float64], bound: float) -> Change:
    # The scores move in halves, and the test counts in whole numbers.
    return Change(alike_mean(rows, scores, bound=bound, empty=NO_ROWS), alike_test(rows, 2 * scores))


def excess_flips(pairs: pd.DataFrame, *, arm: str) -> Change:
    """The real flip rate minus the sham's, paired. Zero means that the attribute flips no more than any edit."""
    rows, (d,), (e,) = _differences(pairs, arm)
    return _paired(rows, np.abs(d).mean(axis=1) - np.abs(e).mean(axis=1), 1)


def excess_flip_change(pairs: pd.DataFrame) -> Change:
    """What thinking adds to the real flip rate, minus what it adds to the sham's. Zero means that it adds alike."""
    rows, real, sham = _added_by_thinking(pairs)
    return _paired(rows, real - sham, 2)


def sham_share(pairs: pd.DataFrame) -> Estimate:
    """What thinking adds to the sham flip rate, over what it adds to the real one. One means any edit does it all."""
    rows, real, sham = _added_by_thinking(pairs)
    return unit_ratio(rows["unit"], sham, real, empty=NO_ROWS)


def _added_by_thinking(pairs: pd.DataFrame) -> tuple[pd.DataFrame, NDArray[np.float64], NDArray[np.float64]]:
    rows, *differences = _differences(pairs, *ARMS)
    real, sham = (np.diff(np.abs(each).mean(axis=2), axis=0)[0] for each in differences)
    return rows, real, sham


def repeatable_flips(pairs: pd.DataFrame, *, arm: str) -> Change:
    """`mean (d₁d₂ − e₁e₂)`: flips that hold under both values of the sham, beyond those that a sham gives.

    It is only an upper bound on the attribute's own flips, since a sham edit may leave the trace as it was. In every
    row `d₁ − d₂ = e₁ − e₂`, so it always equals `excess_flips`: the two are one piece of evidence.
    """
    return excess_flips(pairs, arm=arm)


def repeatable_share(pairs: pd.DataFrame, *, arm: str) -> Estimate:
    """`repeatable_flips` over the flip rate of the same rows. Zero means that no flip is the attribute's own."""
    rows, (d,), (e,) = _differences(pairs, arm)
    return unit_ratio(rows["unit"], d.prod(axis=1) - e.prod(axis=1), np.abs(d).mean(axis=1), empty=NO_ROWS)
