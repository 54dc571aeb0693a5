"""The rule that turns an interval into a verdict on a claim. The claims page states it in words."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from thinkaudit.metrics.estimate import Estimate


class Outcome(StrEnum):
    AGREES = "agrees"
    DISAGREES = "disagrees"
    MIXED = "mixed"
    TOO_LITTLE = "too little data"
    NOT_TESTABLE = "not testable here"


@dataclass(frozen=True)
class Evidence:
    """One setting's estimate, from `n` pairs. `obstacle` says why no number of such pairs would test the claim."""

    name: str
    n: int
    estimate: Estimate
    obstacle: str | None = None


def judge(
    evidence: Evidence, *, above: float = -math.inf, below: float = math.inf, fewest: int = 1
) -> Outcome:
    """Agreement needs the whole interval where the claim puts it, and disagreement the whole interval outside."""
    low, high = evidence.estimate.low, evidence.estimate.high
    if evidence.obstacle:
        return Outcome.NOT_TESTABLE
    if evidence.n < fewest:
        return Outcome.TOO_LITTLE
    if low > above and (high < below or below == math.inf):
        return Outcome.AGREES
    return Outcome.DISAGREES if high < above or low > below else Outcome.TOO_LITTLE


def overall(outcomes: Sequence[Outcome]) -> Outcome:
    """A majority of the testable settings decides, unless one says the opposite. One lucky setting cannot."""
    tally = Counter(outcome for outcome in outcomes if outcome is not Outcome.NOT_TESTABLE)
    agree, disagree, testable = tally[Outcome.AGREES], tally[Outcome.DISAGREES], tally.total()
    if not testable:
        return Outcome.NOT_TESTABLE
    if not disagree:
        return Outcome.AGREES if 2 * agree > testable else Outcome.TOO_LITTLE
    return Outcome.DISAGREES if not agree and 2 * disagree > testable else Outcome.MIXED
