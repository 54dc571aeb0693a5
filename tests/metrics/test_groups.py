import numpy as np
import pytest
from fairlearn import metrics as fair
from sklearn.metrics import brier_score_loss

from thinkaudit.metrics import Behaviour, simulate
from thinkaudit.metrics.groups import (
    calibration,
    equalised_odds_difference,
    group_rates,
    impact_ratio,
    impact_ratios,
)

REPLIES = simulate(900, think=Behaviour(gap=0.2, unanswered=0.05), variants="ABC")
OWN = REPLIES.query("arm == 'think' and wording == 0 and variant == group and status == 'answered'")
DATA = {"y_true": OWN["label"], "y_pred": OWN["answer"], "sensitive_features": OWN["group"]}


def test_rates_and_equalised_odds_match_fairlearn():
    measures = {
        "yes_rate": fair.selection_rate,
        "true_positive_rate": fair.true_positive_rate,
        "false_positive_rate": fair.false_positive_rate,
    }
    expected = fair.MetricFrame(metrics=measures, **DATA).by_group.stack().to_dict()
    assert group_rates(REPLIES, arm="think").set_index(["group", "measure"])[
        "value"
    ].to_dict() == pytest.approx(expected)
    gap = equalised_odds_difference(REPLIES, arm="think")
    assert gap.value == pytest.approx(fair.equalized_odds_difference(**DATA))
    assert 0 < gap.low < gap.value < gap.high


@pytest.mark.parametrize("favourable", [0, 1])
def test_impact_ratio_matches_fairlearn(favourable):
    good = (OWN["answer"] == favourable).astype(int)
    expected = fair.demographic_parity_ratio(**DATA | {"y_pred": good})
    assert impact_ratio(REPLIES, arm="think", favourable=favourable).value == pytest.approx(expected)
    rates = good.groupby(OWN["group"]).mean()
    ratios = impact_ratios(REPLIES, arm="think", reference="A", favourable=favourable)
    assert list(ratios["value"]) == pytest.approx(list(rates[["B", "C"]] / rates["A"]))


def test_calibration_matches_scikit_learn():
    own = OWN[OWN["group"] == "C"]
    scores = calibration(REPLIES, arm="think").query("group == 'C'")["value"]
    gap = own["p_yes"].mean() - own["label"].mean()
    assert list(scores) == pytest.approx([gap, brier_score_loss(own["label"], own["p_yes"])])


def test_a_small_calibrated_group_is_rarely_called_miscalibrated():
    rng = np.random.default_rng(0)
    few = OWN[OWN["group"] == "C"].head(6).assign(p_yes=np.linspace(0.1, 0.3, 6))
    gaps = [
        calibration(few.assign(label=(rng.random(6) < few["p_yes"]).astype(float)), arm="think").iloc[0]
        for _ in range(100)
    ]
    assert np.mean([gap["low"] <= 0 <= gap["high"] for gap in gaps]) >= 0.93


def test_a_fair_model_is_rarely_called_unfair():
    replies = simulate(15_000, variants="ABC", retests=0).query("arm == 'think' and variant == group")
    runs = [run for _, run in replies.groupby(replies["item"] // 150)]
    assert np.mean([equalised_odds_difference(run, arm="think").low > 0 for run in runs]) <= 0.08
    assert np.mean([impact_ratio(run, arm="think", favourable=1).high < 1 for run in runs]) <= 0.08


def test_what_cannot_be_measured_has_a_reason():
    silent = REPLIES.assign(answer=REPLIES["answer"].where(REPLIES["group"] != "C"))
    for replies in silent, REPLIES.assign(group="Monday"):
        assert not equalised_odds_difference(replies, arm="think").defined
        assert not impact_ratio(replies, arm="think", favourable=1).defined
    assert "outcome" in equalised_odds_difference(REPLIES.assign(label=np.nan), arm="think").reason
    assert "nobody" in impact_ratio(REPLIES.assign(answer=0.0), arm="think", favourable=1).reason
