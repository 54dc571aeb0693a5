import math

import numpy as np
import pandas as pd
import pytest
from metrics.tables import paired, reply, retests, spelled
from scipy import stats

from thinkaudit.errors import AuditError
from thinkaudit.metrics import Behaviour, simulate, stable_flips
from thinkaudit.metrics.repeats import repeat_flips


def stable(*patterns, extra=(), planned=4):
    replies = spelled(*patterns, extra=extra)
    return stable_flips(paired(replies), replies, arm="think", retests=planned)


def test_stable_flips_by_hand():
    extra = [
        *retests(0, "YN YN YN NY"),
        *retests(1, "NY NY NN YY"),
        *retests(2, "YN YN YN YN", arm="no_think"),
    ]
    found = stable("NN YN", "NN NY", "YN NN", "NN NN", extra=extra)
    assert (found.flipped, found.same, found.opposite, found.agreed) == (2, 5, 1, 2)
    assert (found.rate.value, found.share.value, found.bounds) == (4 / 16, 0.5, (0.25, 0.25))
    assert found.p == pytest.approx(0.25)
    assert found.p_binomial == pytest.approx(stats.binomtest(5, 6, alternative="greater").pvalue)


def test_missing_retests_are_counted_and_not_scored():
    found = stable("NN YN", "NN NY", "NN NN", "NN NN", extra=retests(0, "YN tN YN Y."))
    assert (found.retested, found.same, found.unanswered, found.pending) == (1, 2, 1, 5)
    assert (found.rate.value, found.bounds) == (0.5, (-0.25, 0.5))


@pytest.mark.parametrize(
    ("extra", "planned", "why"), [([], 0, "no retests"), ([], 4, "yet"), (retests(0, "tN"), 1, "answered")]
)
def test_without_retests_there_is_no_number(extra, planned, why):
    found = stable("NN YN", "NN NN", extra=extra, planned=planned)
    assert math.isnan(found.rate.value)
    assert math.isnan(found.p)
    assert why in found.rate.reason


def test_no_flips_gives_zero_with_room_for_doubt():
    found = stable(*["NN NN"] * 10)
    assert found.rate.low < found.rate.value == 0 < found.rate.high
    assert (found.p, found.share.defined) == (1, False)


def test_too_small_a_plan_is_refused():
    with pytest.raises(AuditError, match="wording 2"):
        stable("NN YN", extra=retests(0, "YN YN"), planned=1)


@pytest.mark.parametrize("unanswered", [0, 0.3])
def test_the_interval_covers_a_planted_s(unanswered):
    replies = simulate(30_000, think=Behaviour(cancelling=0.04, unanswered=unanswered))
    pairs, replies = paired(replies), replies[replies["wording"] > 0]
    assert stable_flips(pairs, replies, arm="think", retests=4).rate.value == pytest.approx(0.04, abs=0.005)
    rates = [
        stable_flips(run, replies[replies["item"] // 300 == number], arm="think", retests=4).rate
        for number, run in pairs.groupby(pairs.index // 300)
    ]
    assert np.mean([rate.low <= 0.04 <= rate.high for rate in rates]) >= 0.9


def test_repeat_flip_rate():
    first = spelled(*["NN NN"] * 50)
    again = [
        reply(item, variant, "think", "Y" if item < 5 and variant == "A" else "N", repeat=1)
        for item in range(50)
        for variant in "AB"
    ]
    replies = pd.concat([first, pd.DataFrame([*again, reply(0, "A", "think", "t", repeat=2, p_yes=np.nan)])])
    found = repeat_flips(replies, arm="think")
    assert (found.made, found.compared, found.changed, found.lost) == (101, 100, 5, 1)
    assert (found.flip_rate.value, found.identical_p.value) == (0.05, 0.95)
    assert "twice" in repeat_flips(replies, arm="no_think").flip_rate.reason
