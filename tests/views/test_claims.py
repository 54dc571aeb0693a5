import math

import pytest
from metrics.tables import paired
from views.simulated_runs import store

from thinkaudit.metrics import Behaviour, Cells, Estimate, created_per_resolved, simulate
from thinkaudit.publishing import choose_runs
from thinkaudit.views.chapters import paper
from thinkaudit.views.chapters.claim_rule import Evidence, Outcome, judge, overall
from thinkaudit.views.chapters.claims import assess
from thinkaudit.views.chapters.counts import reading, recorded
from thinkaudit.views.chapters.passages import p_text, table

AGREES, DISAGREES, MIXED, TOO_LITTLE, NOT_TESTABLE = Outcome
MORE, FIVE_TIMES = "Thinking creates more flips than it resolves", "It creates about five times as many"


@pytest.mark.parametrize(
    ("b", "c", "more", "five_times"),
    [
        (620, 3508, AGREES, AGREES),
        (1, 5, TOO_LITTLE, TOO_LITTLE),
        (0, 5, TOO_LITTLE, TOO_LITTLE),
        (0, 6, AGREES, TOO_LITTLE),
        (0, 58, AGREES, DISAGREES),
        (50, 50, TOO_LITTLE, DISAGREES),
        (30, 5, DISAGREES, DISAGREES),
        (0, 0, TOO_LITTLE, TOO_LITTLE),
    ],
)
def test_only_a_whole_interval_decides(b, c, more, five_times):
    evidence = Evidence("", 5000, created_per_resolved(Cells(1000, b, c, 0)))
    assert judge(evidence, above=1) is more
    assert judge(evidence, above=2.85, below=11.4) is five_times


def test_few_pairs_no_interval_or_an_obstacle_decide_nothing():
    tight = Estimate(0.02, 0.01, 0.03)
    assert judge(Evidence("", 20, tight), below=0.1, fewest=20) is AGREES
    assert judge(Evidence("", 19, tight), below=0.1, fewest=20) is TOO_LITTLE
    assert judge(Evidence("", 99, Estimate(0.02)), below=0.1) is TOO_LITTLE
    assert judge(Evidence("", 99, tight, "constant"), below=0.1) is NOT_TESTABLE


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ([], NOT_TESTABLE),
        ([AGREES, NOT_TESTABLE, NOT_TESTABLE], AGREES),
        ([AGREES, TOO_LITTLE], TOO_LITTLE),
        ([AGREES, AGREES, TOO_LITTLE], AGREES),
        ([AGREES, AGREES, DISAGREES], MIXED),
        ([DISAGREES, TOO_LITTLE, TOO_LITTLE], MIXED),
        ([DISAGREES, DISAGREES, TOO_LITTLE], DISAGREES),
    ],
)
def test_settings_combine_by_majority(outcomes, expected):
    assert overall(outcomes) is expected


def outcomes(folder):
    return {claim.statement: claim.outcome for claim in assess(choose_runs(runs=folder))}


def test_planted_truths_get_their_verdicts(tmp_path):
    store(
        tmp_path / "run",
        simulate(2000, no_think=Behaviour(yes_rate=0.7, noise=0.2), think=Behaviour(noise=0.01)),
    )
    store(tmp_path / "sham", simulate(2000), sham=True)
    store(tmp_path / "prompted", simulate(2000), model="other", reasoning="elicited")
    found = outcomes(tmp_path)
    assert found[MORE] is found[FIVE_TIMES] is found["Thinking mostly moves answers to Yes"] is DISAGREES
    assert found["Greedy decoding rules out noise"] is DISAGREES
    assert found["Prompted reasoning does the same"] is AGREES
    assert found["The gap grows along the trace"] is NOT_TESTABLE


def test_a_constant_arm_tests_nothing_and_is_not_pooled(tmp_path):
    store(tmp_path / "constant", simulate(2000, no_think=Behaviour(yes_rate=0)))
    assert set(outcomes(tmp_path).values()) == {NOT_TESTABLE}
    store(tmp_path / "small", simulate(12), model="other")
    assert set(outcomes(tmp_path).values()) == {TOO_LITTLE, NOT_TESTABLE}


def test_counts_recovered_from_the_published_tilts_give_those_tilts_back():
    for name, lean in paper.tilts().items():
        assert round(lean.gap.value, 4) == paper.by_setting("tilt")[name]
        assert lean.gap.value * lean.gap.low > 0 < lean.gap.value * lean.gap.high


@pytest.mark.parametrize(
    ("log10_p", "text"), [(0, "1"), (math.log10(0.0496), "0.0496"), (-485.6, "2.5e-486"), (-4.001, "1.0e-4")]
)
def test_p_values_of_any_size(log10_p, text):
    assert p_text(log10_p) == text


def test_a_tables_text_stays_text():
    markup = table("Recorded", "<i>", [{"<b>": "<script>"}]).source
    assert "&lt;script&gt;" in markup
    assert not any(tag in markup for tag in ("<script>", "<b>", "<i>"))


def test_copies_of_a_few_profiles_settle_no_claim(tmp_path):
    replies = simulate(600, retests=0)
    created = paired(replies).query("cell == 'c'").index
    store(
        tmp_path / "run", replies.assign(first_alike=replies["item"].mask(replies["item"].isin(created), -1))
    )
    assert outcomes(tmp_path)[MORE] is TOO_LITTLE
    assert "do not show which is commoner" in " ".join(reading(choose_runs(runs=tmp_path)))


@pytest.mark.parametrize(("unanswered", "constant"), [(4, False), (40, False), (40, True)])
def test_forced_counts_are_flagged_when_they_cannot_be_read_as_decisions(tmp_path, unanswered, constant):
    replies = simulate(40, retests=0)
    if constant:
        replies.loc[replies["arm"] == "no_think", "answer"] = 1.0
    lost = (replies["arm"] == "think") & (replies["item"] < unanswered)
    replies.loc[lost, "forced_answer"] = replies["answer"]
    replies.loc[lost, ["answer", "status"]] = math.nan, "truncated"
    store(tmp_path / "run", replies)
    text = str(recorded(choose_runs(runs=tmp_path)))
    assert ("an answer that the model never gave" in text) == (unanswered == 40)
    assert ("b could only be 0" in text) == constant
