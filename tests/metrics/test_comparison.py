import numpy as np
import pytest
from metrics.tables import paired, spelled

from thinkaudit.errors import AuditError
from thinkaudit.metrics import mcnemar
from thinkaudit.metrics.comparison import compare_pairs


def test_runs_are_matched_by_table_row():
    first = paired(spelled("NN YN", *["NN NN"] * 8, "NN tN"))
    second = spelled("NN NY", *["NN NY"] * 8, "NN NN")
    table = compare_pairs(first, paired(second.assign(row=9 - second["row"]))).set_index(["arm", "measure"])
    flips = table.loc["think", "flip_rate"]
    assert (flips["n"], flips["value"], flips["p"]) == pytest.approx((9, 7 / 9, mcnemar(8, 1).p))
    assert table.loc[("think", "direction"), "value"] == -1
    assert table.loc[("think", "yes_rate"), "p"] == pytest.approx(flips["p"])
    assert (table.loc["no_think", "value"] == 0).all()


def test_other_tables_are_refused_and_no_overlap_is_undefined():
    pairs = paired(spelled("NN YN"))
    with pytest.raises(AuditError, match="Row 0 has group 'A' in one run and 'B'"):
        compare_pairs(pairs, pairs.assign(group="B"))
    assert compare_pairs(pairs, pairs.assign(row=5))["value"].isna().all()
    unlabelled = pairs.assign(label=np.nan)
    assert compare_pairs(unlabelled, unlabelled)["value"].isna().sum() == 2
