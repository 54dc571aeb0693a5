import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar as statsmodels_mcnemar
from statsmodels.stats.multitest import multipletests

from thinkaudit.errors import AuditError
from thinkaudit.metrics import mcnemar
from thinkaudit.metrics.significance import binomial_excess, holm, sign_flip_test

quick = settings(derandomize=True, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    ("b", "c", "expected"), [(23, 105, -12.987), (620, 3508, -485.605), (82, 614, -100.895), (0, 2, -0.301)]
)
def test_mcnemar_on_published_counts(b, c, expected):
    assert mcnemar(b, c).log10_p == pytest.approx(expected, abs=5e-4)


@quick
@given(st.integers(0, 300), st.integers(0, 300))
def test_one_and_two_sided_tests_match_the_oracles(b, c):
    assert mcnemar(b, c).p == pytest.approx(statsmodels_mcnemar([[0, b], [c, 0]]).pvalue, rel=1e-9, abs=0)
    assert binomial_excess(b, c) == pytest.approx(stats.binom.sf(b - 1, b + c, 0.5), rel=1e-9, abs=0)


def test_mcnemar_matches_integer_arithmetic_far_below_a_float():
    tail, term = 0, 1
    for k in range(9001):
        tail, term = tail + term, term * (30_000 - k) // (k + 1)
    assert mcnemar(9000, 21_000).log10_p == pytest.approx(
        math.log10(2 * tail) - 30_000 * math.log10(2), abs=1e-7
    )


@pytest.mark.parametrize("bad", [-1, 1.5, math.nan, math.inf, "3", None])
def test_mcnemar_names_a_bad_count(bad):
    with pytest.raises(AuditError, match="whole number"):
        mcnemar(bad, 3)


@quick
@given(st.lists(st.integers(-5, 5), max_size=9))
def test_sign_flip_test_matches_enumeration(scores):
    sums = np.array([np.dot(signs, scores) for signs in product((-1, 1), repeat=len(scores))])
    assert sign_flip_test(scores) == pytest.approx(np.mean(sums >= sum(scores)))
    assert sign_flip_test(scores, two_sided=True) == pytest.approx(np.mean(abs(sums) >= abs(sum(scores))))


def test_sign_flip_test_keeps_its_precision_in_the_tail():
    expected = stats.binom.sf(2999, 5000, 0.5)
    assert sign_flip_test([4] * 3000 + [-4] * 2000) == pytest.approx(expected, rel=1e-9, abs=0)
    assert sign_flip_test([1] * 5000) == 1e-300


@pytest.mark.parametrize("p", [[0.3], [0.04, 0.01, 0.03, 0.011], [0.6, 0.0, 0.6, 1.0, 0.02]])
def test_holm_matches_statsmodels_and_skips_tests_not_made(p):
    adjusted = holm([math.nan, *p])
    assert math.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p, method="holm")[1])
