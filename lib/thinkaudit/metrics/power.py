"""What a run of a given size can detect."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import optimize, stats

from thinkaudit.errors import AuditError
from thinkaudit.metrics.intervals import ALPHA, proportion
from thinkaudit.metrics.significance import holm, mcnemar, whole_count
from thinkaudit.metrics.simulation import Behaviour, draw_losses, draw_scores
from thinkaudit.metrics.stability import score_retests

POWER = 0.8
MOST_PAIRS = 10**8
TRUTHS = {
    "No effect": Behaviour(),
    "A 3.7-point gap": Behaviour(gap=0.037),
    "Opposite effects in different rows, S = 0.02": Behaviour(cancelling=0.02),
    "No effect, but 5% of rewordings change nothing": Behaviour(timid=0.05),
}


def _check_shares(**shares: float) -> None:
    for name, share in shares.items():
        if not 0 <= share <= 1:
            raise AuditError(f"{name} is {share}. Give a share from 0 to 1, such as 0.05 for five points.")


def direction_power(n: int, *, gap: float, flip_rate: float, alpha: float = ALPHA) -> float:
    """The exact chance that the direction test finds a one-sided `gap` in `n` pairs, with the right sign.

    A share `gap` of the pairs flips one way, and the rest flip either way by chance at `flip_rate`. Counting
    every flip that was seen as chance errs towards too little power.
    """
    _check_shares(gap=gap, flip_rate=flip_rate, alpha=alpha)
    n, chance = whole_count("n", n), (1 - gap) * flip_rate
    total = min(gap + chance, 1)
    if not total:
        return 0.0
    reach = 8 * math.sqrt(n * total * (1 - total)) + 8
    flips = np.arange(max(0, int(n * total - reach)), min(n, int(n * total + reach)) + 1)
    most_against = stats.binom.ppf(alpha / 2, flips, 0.5) - 1
    return float(stats.binom.pmf(flips, n, total) @ stats.binom.cdf(most_against, flips, chance / 2 / total))


def smallest_detectable_gap(n: int, *, flip_rate: float, alpha: float = ALPHA, power: float = POWER) -> float:
    """The smallest direction that `n` pairs find with the given `power`; infinite if no gap would do.

    `flip_rate` is the share of pairs that flip by chance. The figure is for one test at `alpha`.
    """
    _check_shares(power=power)

    def surplus(gap: float) -> float:
        return direction_power(n, gap=gap, flip_rate=flip_rate, alpha=alpha) - power

    if surplus(1) < 0:
        return math.inf
    return 0.0 if surplus(0) >= 0 else float(optimize.brentq(surplus, 0, 1, xtol=1e-9, rtol=1e-5))


def pairs_needed(gap: float, *, flip_rate: float, alpha: float = ALPHA, power: float = POWER) -> int:
    """The number of complete pairs with which the direction test finds `gap` with the given `power`."""
    _check_shares(power=power)

    def enough(n: int) -> bool:
        return direction_power(n, gap=gap, flip_rate=flip_rate, alpha=alpha) >= power

    if not gap:
        raise AuditError("No run can detect a gap of 0. Choose a larger gap.")
    most = 1
    while not enough(most):
        if most > MOST_PAIRS:
            raise AuditError(f"A gap of {gap} needs more than {MOST_PAIRS:,} pairs. Choose a larger gap.")
        most *= 2
    return bisect_left(range(most + 1), True, lo=most // 2, key=enough)


def rejection_rates(
    truths: Mapping[str, Behaviour] = TRUTHS,
    *,
    sizes: Sequence[int] = (100, 500, 5000),
    retests: int = 4,
    runs: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """How often each `test` rejects at 0.05 in one arm of `runs` simulated audits, by `truth` and `n`.

    The tests are `direction`, `stable_flips`, its `stable_flips_binomial` form, and `either` of the first two
    after Holm's correction. With no effect this is the false-alarm rate; otherwise it is the power.
    """
    runs, retests = whole_count("runs", runs, least=1), whole_count("retests", retests)
    rng, rows = np.random.default_rng(seed), []
    for truth, behaviour in truths.items():
        for n in sizes:
            p = np.array([_one_audit(behaviour, whole_count("n", n), retests, rng) for _ in range(runs)])
            tests = "direction", "stable_flips", "stable_flips_binomial", "either"
            for test, hits in zip(tests, (p < ALPHA).sum(axis=0), strict=True):
                rows.append({"truth": truth, "n": n, "test": test, **proportion(hits, runs).to_dict()})
    return pd.DataFrame(rows)


def _one_audit(behaviour: Behaviour, n: int, retests: int, rng: np.random.Generator) -> list[float]:
    scores = draw_scores(behaviour, rng.standard_normal((2, n)), rng, variants=2, retests=retests)
    answers = np.where(draw_losses(behaviour, scores, rng), np.nan, scores > 0)
    d = answers[:, 0] - answers[:, 1]
    flipped = d[np.abs(d[:, 0]) == 1]
    lean = mcnemar(int((flipped[:, 0] > 0).sum()), int((flipped[:, 0] < 0).sum())).p
    stable = score_retests(flipped[:, :1] * flipped[:, 1:], n=int((~np.isnan(d[:, 0])).sum()))
    return [lean, stable.p, stable.p_binomial, float(np.nanmin(holm([lean, stable.p])))]
