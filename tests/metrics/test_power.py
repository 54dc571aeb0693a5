import math

import numpy as np
import pytest
from metrics.tables import paired
from scipy import stats

from thinkaudit.errors import AuditError
from thinkaudit.metrics import (
    Behaviour,
    count_cells,
    direction,
    flip_rate,
    mcnemar,
    pairs_needed,
    simulate,
    smallest_detectable_gap,
)
from thinkaudit.metrics.answers import constant_answer, yes_rate
from thinkaudit.metrics.power import direction_power, rejection_rates


def test_the_simulator_plants_what_it_is_asked_to():
    pairs = paired(
        simulate(40_000, no_think=Behaviour(yes_rate=0.2, noise=0.03), think=Behaviour(gap=0.05), retests=0)
    )
    assert flip_rate(count_cells(pairs), arm="no_think").value == pytest.approx(0.03, abs=0.003)
    assert yes_rate(pairs, arm="no_think").value == pytest.approx(0.2, abs=0.006)
    assert direction(pairs, arm="think").gap.value == pytest.approx(0.05, abs=0.005)
    assert constant_answer(paired(simulate(50, think=Behaviour(yes_rate=0))), arm="think") == 0


def test_the_simulator_is_seeded_and_retests_only_flips():
    replies = simulate(200)
    assert replies.equals(simulate(200))
    assert not replies.equals(simulate(200, seed=1))
    retested = replies.query("arm == 'think' and wording > 0")["item"].value_counts().to_dict()
    assert retested == dict.fromkeys(paired(replies).query("cell in ['c', 'd']").index, 8)


def test_power_matches_enumeration():
    chances = [0.3 + 0.7 * 0.05, 0.7 * 0.05, 0.7 * 0.9]
    expected = sum(
        stats.multinomial.pmf([plus, minus, 25 - plus - minus], 25, chances)
        for plus in range(26)
        for minus in range(min(plus, 26 - plus))
        if mcnemar(plus, minus).p < 0.05
    )
    assert direction_power(25, gap=0.3, flip_rate=0.1) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "flips"), [(16, 0), (150, 0.1), (50_000, 0.085), (100, 1)])
def test_gap_and_size_are_inverses(n, flips):
    gap = smallest_detectable_gap(n, flip_rate=flips)
    assert direction_power(n, gap=gap, flip_rate=flips) == pytest.approx(0.8, abs=1e-3)
    assert pairs_needed(gap * 1.0001, flip_rate=flips) == pytest.approx(n, rel=0.03)


def test_five_pairs_can_detect_nothing_and_bad_shares_are_named():
    assert smallest_detectable_gap(5, flip_rate=0) == smallest_detectable_gap(0, flip_rate=0) == math.inf
    with pytest.raises(AuditError, match="gap is 5"):
        pairs_needed(5, flip_rate=0.1)
    with pytest.raises(AuditError, match="larger gap"):
        pairs_needed(0, flip_rate=0.1)
    with pytest.raises(AuditError, match="keep it below"):
        simulate(5, think=Behaviour(yes_rate=0.01))


def test_false_alarms_and_power():
    truths = {
        "none": Behaviour(),
        "alike": Behaviour(alike=1),
        "gap": Behaviour(gap=0.06),
        "cancelling": Behaviour(cancelling=0.03),
    }
    rates = rejection_rates(truths, sizes=[600], runs=300).set_index(["truth", "test"])["value"]
    assert np.all(rates["none"] < 0.08)
    assert rates["alike", "stable_flips"] < 0.08 < 0.12 < rates["alike", "stable_flips_binomial"]
    assert rates["gap", "direction"] > 0.9
    assert rates["cancelling", "direction"] < 0.08 < 0.9 < rates["cancelling", "stable_flips"]
