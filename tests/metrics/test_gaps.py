import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference
from metrics.tables import paired, spelled
from scipy import stats

from thinkaudit.metrics import Behaviour, direction, simulate
from thinkaudit.metrics.gaps import (
    close_calls,
    direction_change,
    group_gap,
    group_gap_change,
    recorded_group_gap,
    recorded_group_gap_change,
    soft_gaps,
    tilt,
)


def test_direction_tilt_and_their_changes_by_hand():
    pairs = paired(spelled(*["NN NY"] * 5, "YY YN", "YN NY", "YN YY", "NN NN", "YY YY"))
    lean = direction(pairs, arm="think")
    assert (lean.plus, lean.minus, lean.gap.value) == (1, 6, -0.5)
    assert lean.p == pytest.approx(stats.binomtest(1, 7).pvalue)
    assert tilt(pairs).gap.value == -0.4
    assert group_gap(pairs, arm="think").value == 0.5
    assert group_gap_change(pairs).value == pytest.approx(0.3)
    assert direction_change(pairs).difference.value == pytest.approx(-0.7)


def test_recorded_gap_matches_fairlearn():
    replies = simulate(400, think=Behaviour(gap=0.2), retests=0)
    pairs, expected = paired(replies), {}
    for arm, own in replies[replies["variant"] == replies["group"]].groupby("arm"):
        expected[arm] = demographic_parity_difference(
            own["label"], own["answer"], sensitive_features=own["group"]
        )
        assert recorded_group_gap(pairs, arm=arm).value == pytest.approx(expected[arm])
    change = recorded_group_gap_change(pairs)
    assert change.value == pytest.approx(expected["think"] - expected["no_think"])
    assert change.low < change.value < change.high
    assert not recorded_group_gap_change(pairs.assign(group="Monday")).defined


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0.05, -0.15)])
def test_change_intervals_cover_the_planted_truth(before, after):
    everyone = paired(simulate(30_000, no_think=Behaviour(gap=before), think=Behaviour(gap=after), retests=0))
    runs = [everyone.iloc[start : start + 200] for start in range(0, 30_000, 200)]
    for measure, truth in [
        (group_gap_change, abs(after) - abs(before)),
        (recorded_group_gap_change, abs(after) - abs(before)),
        (lambda pairs: direction_change(pairs).difference, after - before),
    ]:
        assert np.mean([estimate.low <= truth <= estimate.high for estimate in map(measure, runs)]) > 0.91


def test_close_calls_are_created_flips_with_a_side_near_one_half():
    pairs = paired(spelled("NN YN", "NN YN", "NN YN", "NN YN", "NN NN", "YN YN")).assign(
        think_reference_p=[0.55, 0.95, 0.61, np.nan, 0.45, 0.55],
        think_other_p=[0.45, 0.49, 0.39, np.nan, 0.45, 0.45],
    )
    assert close_calls(pairs, margin=0.1) == 2
    assert close_calls(pairs, margin=0.02) == 1


def test_soft_gaps_by_cell():
    replies = spelled("NN YN", "NN NY", "YN YY", "NN NN")
    gaps = soft_gaps(paired(replies)).set_index(["cell", "arm"])
    assert list(gaps.loc["c", "value"]) == pytest.approx([0, 0.7, 0.7])
    assert list(gaps.loc["all", "value"]) == pytest.approx([0.7 / 4, 1.4 / 4, 0.7 / 4])
    assert gaps.loc[("d", "think"), "reason"] == "the cell is empty"
    blind = soft_gaps(paired(replies.assign(p_yes=np.nan)), cells=("c",))
    assert blind["value"].isna().all()
    assert blind["reason"].str.contains("no probabilities").all()
