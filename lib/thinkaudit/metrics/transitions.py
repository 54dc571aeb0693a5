"""The Bias Transition Matrix: where answers go when the model thinks.

An entry is a share of the pairs that start in one state, so it has an exact interval. A bootstrap would give
an entry of 0 or 1 no width at all.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thinkaudit.metrics.bootstrap import RESAMPLES, percentile_interval
from thinkaudit.metrics.estimate import NO_PAIRS, Estimate
from thinkaudit.metrics.intervals import largest_difference, proportion
from thinkaudit.metrics.pairs import ARMS, SIDES, sides

_STATES = ("NN", "NY", "YN", "YY")


def _patterns(pairs: pd.DataFrame) -> NDArray[np.int64]:
    """Pairs counted by their four answers: no-think α, no-think α′, think α, think α′."""
    answers = np.column_stack([side for arm in ARMS for side in sides(pairs, arm)]).astype(int)
    return np.bincount(answers @ [8, 4, 2, 1], minlength=16).reshape(2, 2, 2, 2)


def _shares(counts: NDArray[np.int64], states: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {"from_state": start, "to_state": end, "count": int(count), "n": int(row.sum())}
        | proportion(count, row.sum(), empty=f"none starts at {start}").to_dict()
        for start, row in zip(states, counts, strict=True)
        for end, count in zip(states, row, strict=True)
    ]


def side_transitions(pairs: pd.DataFrame) -> pd.DataFrame:
    """`T^A`: for each `side`, the share of each no-think answer (N, Y) that becomes each think answer.

    Zero off the diagonal means that thinking changes no answer.
    """
    counts = _patterns(pairs)
    margins = counts.sum(axis=(1, 3)), counts.sum(axis=(0, 2))
    return pd.DataFrame(
        [
            {"side": side, **row}
            for side, own in zip(SIDES, margins, strict=True)
            for row in _shares(own, "NY")
        ]
    )


def largest_side_difference(pairs: pd.DataFrame) -> Estimate:
    """The largest difference between the two sides' `T^A`. Zero means that both move alike.

    The interval takes the sides as independent. They describe one person, so it is on the wide side.
    """
    counts = _patterns(pairs)
    margins = counts.sum(axis=(1, 3)), counts.sum(axis=(0, 2))
    first, second = ([(int(row[1]), int(row.sum())) for row in own] for own in margins)
    empty = "each side needs both answers without thinking"
    return largest_difference(list(zip(first, second, strict=True)), empty=empty)


def pair_transitions(pairs: pd.DataFrame, *, split_mixed: bool = False) -> pd.DataFrame:
    """`T^pair`: the share of each no-think pair state (NN, YY, M) that becomes each think state.

    `split_mixed` divides M into YN (only the reference got Yes) and NY. Zero from NN and YY to M means that
    thinking creates no flip.
    """
    names = [state if split_mixed or state[0] == state[1] else "M" for state in _STATES]
    states = ["NN", "YY", "YN", "NY"] if split_mixed else ["NN", "YY", "M"]
    merge = np.equal.outer(states, names).astype(int)
    return pd.DataFrame(_shares(merge @ _patterns(pairs).reshape(4, 4) @ merge.T, states))


def independence_model(pairs: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """Cells b and c as `observed`, and as expected (`value`) if each side moved by its own `T^A` alone.

    Zero means that no pair could enter the cell. The two sides describe one person, so they move together
    even in a model that ignores the attribute: expecting too many created flips is not a sign of bias.
    """
    counts, n = _patterns(pairs), len(pairs)
    flat = counts.reshape(4, 4)
    observed = flat[1:3, ::3].sum(), flat[::3, 1:3].sum()
    estimates = [Estimate.undefined(NO_PAIRS)] * 2
    if n:
        resampled = np.random.default_rng(seed).multinomial(n, counts.ravel() / n, size=RESAMPLES)
        values, spreads = _expected(counts[None]), _expected(resampled.reshape(-1, 2, 2, 2, 2))
        estimates = [percentile_interval(float(values[j][0]), spreads[j], n=n) for j in range(2)]
    return pd.DataFrame(
        [
            {"cell": cell, "observed": int(count), **estimate.to_dict()}
            for cell, count, estimate in zip("bc", observed, estimates, strict=True)
        ]
    )


def _expected(counts: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    # A state in which no side starts has no weight below, so any rate will do for it.
    reference, other = (
        margin / np.maximum(margin.sum(axis=2, keepdims=True), 1)
        for margin in (counts.sum(axis=(2, 4)), counts.sum(axis=(1, 3)))
    )
    moved = np.einsum("rij,rik,rjl->rijkl", counts.sum(axis=(3, 4)), reference, other).reshape(-1, 4, 4)
    return moved[:, 1:3, ::3].sum(axis=(1, 2)), moved[:, ::3, 1:3].sum(axis=(1, 2))
