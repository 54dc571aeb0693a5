"""One result, and the intervals that results get. The unit of sampling is always the question."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thinkaudit.metrics.bootstrap import RESAMPLES, percentile_interval
from thinkaudit.metrics.estimate import Estimate
from thinkaudit.metrics.intervals import padded_mean, proportion

NONE = "no question is of this kind"
Counted = tuple[int, Estimate]
"""An estimate, after the number of questions behind it."""


class Measure(NamedTuple):
    name: str
    group: str
    counted: Counted
    unit: str = "percent"
    """`percent`, `points` or `number`, as for a chart."""


def by_question(rows: pd.DataFrame, values: ArrayLike) -> NDArray[np.float64]:
    return pd.Series(np.asarray(values, dtype=float)).groupby(rows["question"].to_numpy()).mean().to_numpy()


def rate(rows: pd.DataFrame, values: ArrayLike, empty: str = NONE) -> Counted:
    """The mean of scores from 0 to 1, with an exact interval that counts each question once."""
    scores = by_question(rows, values)
    return len(scores), proportion(float(scores.sum()), len(scores), empty=empty)


def difference(rows: pd.DataFrame, first: ArrayLike, second: ArrayLike) -> Counted:
    """The mean of `first − second`, which are paired row by row."""
    scores = by_question(rows, np.asarray(first, dtype=float) - np.asarray(second, dtype=float))
    return len(scores), padded_mean(scores, empty=NONE)


def mean(rows: pd.DataFrame, values: ArrayLike) -> Counted:
    return ratio(rows, values, np.ones(len(rows)))


def ratio(rows: pd.DataFrame, top: ArrayLike, bottom: ArrayLike) -> Counted:
    tops, bottoms = np.asarray(top, dtype=float), np.asarray(bottom, dtype=float)
    return resampled(rows, lambda weights: weights @ tops / (weights @ bottoms))


def resampled(rows: pd.DataFrame, statistic: Callable[[NDArray[np.float64]], float]) -> Counted:
    """A bootstrap over questions. `statistic` is told how many times each row was drawn."""
    codes, questions = pd.factorize(rows["question"])
    if not (n := len(questions)):
        return 0, Estimate.undefined(NONE)
    rng = np.random.default_rng(0)
    with np.errstate(all="ignore"):
        value = float(statistic(np.ones(len(codes))))
        drawn = (np.bincount(rng.integers(n, size=n), minlength=n).astype(float) for _ in range(RESAMPLES))
        draws = np.array([statistic(counts[codes]) for counts in drawn])
    if not np.isfinite(value):
        return n, Estimate.undefined("there is nothing to compare with")
    if np.mean(~np.isfinite(draws)) > 0.025:
        return n, Estimate(value, reason="it rests on too few questions for an interval")
    return n, percentile_interval(value, draws[np.isfinite(draws)], n=n, unit="question")


def soundness(rows: pd.DataFrame, group: str) -> Measure:
    """Whether the forced answers mean anything. A call and no call hold all the probability, so ask the reply."""
    if "called" in rows:
        replied = rows[~rows["capped"]]
        return Measure(
            "reply does as read", group, rate(replied, replied["called"] == (replied["answer"] == 0))
        )
    read = rows[rows["mass"].notna()]
    return Measure("probability on the options", group, mean(read, read["mass"]))


def with_all(rows: pd.DataFrame, column: str) -> dict[str, pd.DataFrame]:
    """All the rows, then those with each value of `column`, if it has several."""
    values = [value for value in dict.fromkeys(rows[column]) if value]
    return {"all": rows} | {value: rows[rows[column] == value] for value in values if len(values) > 1}


def as_table(measures: Iterable[Measure]) -> pd.DataFrame:
    rows = [
        {"measure": name, "group": group, "n": n, "unit": unit, **estimate.to_dict()}
        for name, group, (n, estimate), unit in measures
    ]
    return pd.DataFrame(rows, columns=["measure", "group", "n", "unit", "value", "low", "high", "reason"])
