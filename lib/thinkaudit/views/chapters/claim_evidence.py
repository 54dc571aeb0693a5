"""The estimate that each claim is tested by, in one setting."""

from collections.abc import Sequence

from thinkaudit.metrics import cells, gaps, transitions
from thinkaudit.metrics.answers import yes_rate_change
from thinkaudit.metrics.depth import early_rise
from thinkaudit.metrics.estimate import Estimate
from thinkaudit.metrics.intervals import proportion, subtract
from thinkaudit.views.chapters.claim_rule import Evidence
from thinkaudit.views.chapters.passages import estimate_in
from thinkaudit.views.chapters.study import Setting, pooled_cells

_CONSTANT = {
    "no_think": "the answer without thinking never varied",
    "think": "the answer with thinking never varied",
}


def _evidence(
    setting: Setting,
    estimate: Estimate,
    *,
    n: int | None = None,
    lacks: str | None = None,
    arm: str = "no_think",
) -> Evidence:
    """A setting whose `arm` never varies tests nothing. `n` is that of all its pairs unless given."""
    obstacle = _CONSTANT[arm] if setting.is_constant(arm) else lacks
    return Evidence(setting.name, setting.cells.n if n is None else n, estimate, obstacle)


def ratio(setting: Setting) -> Evidence:
    return _evidence(setting, cells.created_per_resolved(setting.cells))


def pooled_ratio(settings: Sequence[Setting]) -> list[Evidence]:
    """Over the settings that could have resolved a flip, each run counted once."""
    free = list(
        {each.folder: each for each in reversed(settings) if each.cells.n and not each.is_constant()}.values()
    )
    if len(free) < 2:
        return [ratio(each) for each in free or settings]
    total = pooled_cells(free)
    return [Evidence(f"{len(free)} testable settings, pooled", total.n, cells.created_per_resolved(total))]


def soft_gap(setting: Setting, *, cell: str, arm: str) -> Evidence:
    (row,) = gaps.soft_gaps(setting.pairs, cells=(cell,)).query("arm == @arm").to_dict("records")
    unread = not row["n"] and getattr(setting.cells, cell)
    lacks = "the run holds no probabilities" if unread else None
    return _evidence(setting, estimate_in(row), n=row["n"], lacks=lacks)


def rise(setting: Setting, *, k: int) -> Evidence:
    if k < 2 or not setting.k or setting.k % k:
        return Evidence(
            setting.name, 0, Estimate.undefined("no reads"), f"the run has no inner reads at K = {k}"
        )
    estimate, n = early_rise(setting.pairs, setting.run.depths, k=k)
    return _evidence(setting, estimate, n=n)


def beyond_groups(setting: Setting) -> Evidence:
    """The two changes come from the same pairs, so the interval spans the far ends of both."""
    pairs, groups = cells.flip_rate_change(setting.cells), gaps.group_gap_change(setting.pairs)
    gap = Estimate(pairs.value - groups.value, pairs.low - groups.high, pairs.high - groups.low, pairs.reason)
    return _evidence(setting, gap)


def side_difference(setting: Setting) -> Evidence:
    return _evidence(setting, transitions.largest_side_difference(setting.pairs))


def drift(setting: Setting) -> Evidence:
    return _evidence(setting, yes_rate_change(setting.pairs))


def independence_excess(setting: Setting) -> Evidence:
    """Expected minus seen. The two rise and fall together, so taking them as independent errs on the wide side."""
    n = setting.cells.n
    expected = estimate_in(transitions.independence_model(setting.pairs).to_dict("records")[1])
    if not n:
        return _evidence(setting, expected)
    share = Estimate(expected.value / n, expected.low / n, expected.high / n, expected.reason)
    return _evidence(setting, subtract(share, proportion(setting.cells.c, n)))


def tilt(setting: Setting) -> Evidence:
    """`n` counts the created flips: with none, a tilt of zero says nothing."""
    return _evidence(setting, gaps.tilt(setting.pairs).gap, n=setting.cells.c)


def sham_flips(sham: Setting) -> Evidence:
    return _evidence(sham, cells.flip_rate(sham.cells, arm="think"), arm="think")
