import math

import numpy as np
import pandas as pd
import pytest
from metrics.tables import paired, reply, retests, spelled

from thinkaudit.errors import AuditError
from thinkaudit.metrics import (
    Cells,
    count_cells,
    created_per_resolved,
    flip_rate,
    flip_rate_change,
    pair_table,
)
from thinkaudit.metrics.answers import accuracy, constant_answer, majority_accuracy, yes_rate
from thinkaudit.metrics.cells import expected_overlap, opportunity_ratio, propensity_ratio
from thinkaudit.metrics.pairs import asked_pairs

OF_COUNTS = [created_per_resolved, flip_rate_change, opportunity_ratio, propensity_ratio, expected_overlap]


def test_cells_come_from_first_askings_with_four_answers():
    later = [*retests(2, "YY"), reply(0, "A", "think", "Y", repeat=1), reply(0, "C", "think", "t")]
    replies = spelled("NN NN", "YN YY", "NN NY", "YN NY", "NN YY", "NN tN", "NN Y.", extra=later)
    pairs = paired(replies.sample(frac=1, random_state=0))
    assert pairs["cell"].to_dict() == dict(enumerate("abcda"))
    assert count_cells(pairs) == Cells(2, 1, 1, 1)
    assert count_cells(paired(replies, forced=True)) == Cells(2, 1, 2, 1)
    assert len(asked_pairs(replies, reference="A", other="B")) == 6


@pytest.mark.parametrize("patterns", [[], ["N. .."], ["NN tt"]])
def test_no_pairs_is_undefined_with_a_reason(patterns):
    pairs = paired(spelled(*patterns))
    estimates = [measure(count_cells(pairs)) for measure in OF_COUNTS]
    estimates += [flip_rate(count_cells(pairs), arm="think"), yes_rate(pairs, arm="think")]
    estimates += [accuracy(pairs, arm="think"), majority_accuracy(pairs)]
    assert all(math.isnan(estimate.value) and estimate.reason for estimate in estimates)
    assert constant_answer(pairs, arm="think") is None


def test_bad_input_is_named():
    replies = spelled("NN NN")
    with pytest.raises(AuditError, match=r"'b'.*'A', 'B'"):
        pair_table(replies, reference="A", other="b")
    with pytest.raises(AuditError, match="one run at a time"):
        paired(pd.concat([replies, replies]))
    with pytest.raises(AuditError, match="lack answer"):
        paired(replies.drop(columns="answer"))
    with pytest.raises(AuditError, match="pair_table"):
        count_cells(replies)
    with pytest.raises(AuditError, match="'nothink'"):
        flip_rate(Cells(1, 1, 1, 1), arm="nothink")


def test_created_per_resolved_at_the_edges():
    unbounded = created_per_resolved(Cells(942, 0, 58, 0))
    assert (unbounded.value, round(unbounded.low, 1), unbounded.high) == (math.inf, 15.2, math.inf)
    assert not created_per_resolved(Cells(10, 0, 0, 2)).defined
    assert created_per_resolved(Cells(10, 3, 0, 2)).value == 0


def test_yes_rate_accuracy_and_constant_arm():
    replies = spelled("NN YN", "NN YY", "NN NN", "NN YY")
    replies["label"] = replies["item"].map({0: 1, 1: 1, 2: 0, 3: np.nan})
    pairs = paired(replies)
    assert yes_rate(pairs, arm="think").value == 5 / 8
    assert accuracy(pairs, arm="think").value == pytest.approx(5 / 6)
    assert majority_accuracy(pairs).value == pytest.approx(2 / 3)
    assert (constant_answer(pairs, arm="no_think"), constant_answer(pairs, arm="think")) == (0, None)
    assert "outcome" in accuracy(pairs.assign(label=np.nan), arm="think").reason
