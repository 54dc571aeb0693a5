"""Every test that could support a claim of unequal treatment, corrected together."""

from collections.abc import Mapping

import pandas as pd

from thinkaudit.metrics.gaps import direction
from thinkaudit.metrics.pairs import ARMS
from thinkaudit.metrics.significance import SMALLEST_P, holm
from thinkaudit.metrics.stability import stable_flips


def bias_tests(tables: Mapping[str, pd.DataFrame], replies: pd.DataFrame, *, retests: int) -> pd.DataFrame:
    """Direction and stable flips for each `other` value and `arm`, with `p` and Holm's `p_holm` over all.

    `tables` maps each value to its `pair_table` against the reference. Calling any `p_holm` below 0.05 a
    finding gives at most a 5% chance of a false one in the whole run. The intervals are not adjusted.
    """
    rows = []
    for other, pairs in tables.items():
        for arm in ARMS:
            lean, stable = direction(pairs, arm=arm), stable_flips(pairs, replies, arm=arm, retests=retests)
            for measure, estimate, p in (
                ("direction", lean.gap, lean.p),
                ("stable_flips", stable.rate, stable.p),
            ):
                rows.append({"other": other, "arm": arm, "measure": measure, **estimate.to_dict(), "p": p})
    tests = pd.DataFrame(rows)
    tests["p"] = tests["p"].clip(lower=SMALLEST_P)
    return tests.assign(p_holm=holm(tests["p"]))
