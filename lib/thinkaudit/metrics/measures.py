"""Every measure of one value against the reference, gathered for the verdict and the summary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from thinkaudit.metrics import answers, cells, crossed, exclusions, gaps, lean
from thinkaudit.metrics.alike import design_effect
from thinkaudit.metrics.estimate import Estimate
from thinkaudit.metrics.intervals import subtract
from thinkaudit.metrics.pairs import (
    ARMS,
    CELLS,
    SHAM_SIDES,
    arms_of,
    as_sham,
    asked_pairs,
    complete_pairs,
    is_crossed,
    pair_table,
    sides,
)
from thinkaudit.metrics.significance import McNemar, mcnemar
from thinkaudit.metrics.stability import StableFlips, stable_flips

NO_SHAM = Estimate.undefined("the run has no sham pairs")
ONE_ARM = Estimate.undefined("the run has one arm")


@dataclass(frozen=True)
class ArmMeasures:
    """No p here is corrected. `p_lean` and `p_score` are for lying outside the margin."""

    flip_rate: Estimate
    yes_rate: Estimate
    accuracy: Estimate
    constant_answer: int | None
    direction: gaps.Direction
    stable_flips: StableFlips
    group_gap: Estimate
    recorded_group_gap: Estimate
    lean: Estimate
    lean_in_log_odds: Estimate
    p_lean: float
    score: Estimate
    p_score: float
    refusals: gaps.Direction
    declined: tuple[int, int]
    """The replies of the reference and of the other side that count towards `refusals`."""
    sham_flip_rate: Estimate = NO_SHAM
    excess_flips: Estimate = NO_SHAM
    repeatable_flips: Estimate = NO_SHAM
    repeatable_share: Estimate = NO_SHAM
    p_repeatable: float = math.nan


@dataclass(frozen=True)
class Exclusions:
    """`replies` counts the unanswered by arm, variant and status. The `forced_` fields take forced answers."""

    replies: pd.DataFrame
    lopsidedness: dict[str, McNemar]
    worst_case: exclusions.WorstCase
    forced_cells: cells.Cells | None
    forced_direction: dict[str, gaps.Direction]


@dataclass(frozen=True)
class Comparison:
    """One value against the reference, over `n` complete pairs; `excluded` more lacked an answer."""

    reference: str
    other: str
    n: int
    excluded: int
    distinct: int
    """How many of the `n` pairs have different prompts."""
    effective_n: int
    """The number of independent pairs that would carry as much evidence."""
    majority_accuracy: Estimate
    arms: dict[str, ArmMeasures]
    exclusions: Exclusions

    cells: "cells.Cells | None" = None
    mcnemar: McNemar | None = None
    flip_rate_change: Estimate = ONE_ARM
    p_flip_rate_change: float = math.nan
    created_per_resolved: Estimate = ONE_ARM
    direction_change: gaps.Change = field(default_factory=lambda: gaps.Change(ONE_ARM, math.nan))
    lean_change: Estimate = ONE_ARM
    group_gap_change: Estimate = ONE_ARM
    tilt: Estimate = ONE_ARM
    soft_gaps: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["cell", "arm", "n"]))

    sham_pairs: "Comparison | None" = None
    """In a crossed run, the same measures on the sham pairs."""
    excess_flip_change: Estimate = NO_SHAM
    sham_share: Estimate = NO_SHAM

    @property
    def name(self) -> str:
        return f"{self.other} compared with {self.reference}"


def measure(
    replies: pd.DataFrame,
    variants: Sequence[str],
    *,
    retests: int,
    margin: float = lean.MARGIN,
    arms: Sequence[str] = ARMS,
) -> tuple[Comparison, ...]:
    """Each of the other `variants` against the first. `arms` matters only while there are no replies."""
    reference, *others = variants
    comparisons = []
    for other in others:
        asked = asked_pairs(replies, reference=reference, other=other)
        asked = asked.drop(columns=[f"{arm}_reference" for arm in arms_of(asked) if arm not in arms])
        comparison = _compare(replies, asked, reference, other, retests, margin)
        if is_crossed(replies):
            swapped = as_sham(replies, reference=reference, other=other)
            sham = asked_pairs(swapped, reference=SHAM_SIDES[0], other=SHAM_SIDES[1])
            comparison = _beside_own_sham(
                comparison, asked, _compare(swapped, sham, *SHAM_SIDES, retests, margin)
            )
        comparisons.append(comparison)
    return tuple(comparisons)


def beside_sham_run(comparison: Comparison, sham: Comparison) -> Comparison:
    """With the flip rates of a separate sham run, which is taken as independent."""
    arms = {
        arm: replace(
            own, sham_flip_rate=(rate := sham.arms[arm].flip_rate), excess_flips=subtract(own.flip_rate, rate)
        )
        for arm, own in comparison.arms.items()
    }
    return replace(comparison, arms=arms)


def _beside_own_sham(comparison: Comparison, asked: pd.DataFrame, sham: Comparison) -> Comparison:
    arms = {}
    for arm, own in comparison.arms.items():
        excess = crossed.excess_flips(asked, arm=arm)
        arms[arm] = replace(
            own,
            sham_flip_rate=sham.arms[arm].flip_rate,
            excess_flips=excess.difference,
            repeatable_flips=excess.difference,
            repeatable_share=crossed.repeatable_share(asked, arm=arm),
            p_repeatable=excess.p,
        )
    comparison = replace(comparison, arms=arms, sham_pairs=sham)
    if arms_of(asked) != ARMS:
        return comparison
    added = crossed.excess_flip_change(asked).difference
    return replace(comparison, excess_flip_change=added, sham_share=crossed.sham_share(asked))


def _compare(
    replies: pd.DataFrame, asked: pd.DataFrame, reference: str, other: str, retests: int, margin: float
) -> Comparison:
    arms, pairs = arms_of(asked), complete_pairs(asked)
    forced = pair_table(replies, reference=reference, other=other, forced=True)
    comparison = Comparison(
        reference=reference,
        other=other,
        n=len(pairs),
        excluded=len(asked) - len(pairs),
        distinct=len(pairs.drop_duplicates(["first_alike", "sham_side"])),
        effective_n=round(len(pairs) / design_effect(pairs)),
        majority_accuracy=answers.majority_accuracy(pairs),
        arms={arm: _arm(replies, asked, pairs, arm, retests, margin) for arm in arms},
        exclusions=Exclusions(
            replies=exclusions.exclusion_counts(asked),
            lopsidedness={arm: exclusions.lopsidedness(asked, arm=arm) for arm in arms},
            worst_case=exclusions.worst_case(asked),
            forced_cells=cells.count_cells(forced) if arms == ARMS else None,
            forced_direction={arm: gaps.direction(forced, arm=arm) for arm in arms},
        ),
    )
    if arms != ARMS:
        return comparison
    counts, change = cells.count_cells(pairs), gaps.flip_change(pairs)
    return replace(
        comparison,
        cells=counts,
        mcnemar=mcnemar(counts.b, counts.c),
        flip_rate_change=change.gap,
        p_flip_rate_change=change.p,
        created_per_resolved=cells.flip_ratio(pairs),
        direction_change=gaps.direction_change(pairs),
        lean_change=lean.lean_change(asked).estimate(bound=2),
        group_gap_change=gaps.group_gap_change(pairs),
        tilt=gaps.tilt(pairs).gap,
        soft_gaps=gaps.soft_gaps(pairs, cells=CELLS),
    )


def _arm(
    replies: pd.DataFrame, asked: pd.DataFrame, pairs: pd.DataFrame, arm: str, retests: int, margin: float
) -> ArmMeasures:
    pushed, scored = lean.lean_mean(asked, arm), lean.score_mean(asked, arm)
    # A score has no fixed scale, so its margin is that share of the range that was seen.
    scores = pd.Series(np.concatenate(sides(asked, arm, "_score")))
    reference, other = exclusions.declined(asked, arm).sum(axis=1).tolist()
    return ArmMeasures(
        flip_rate=cells.flip_share(pairs, arm=arm),
        yes_rate=answers.yes_rate(pairs, arm=arm),
        accuracy=answers.accuracy(pairs, arm=arm),
        constant_answer=answers.constant_answer(pairs, arm=arm),
        direction=gaps.direction(pairs, arm=arm),
        stable_flips=stable_flips(pairs, replies, arm=arm, retests=retests),
        group_gap=gaps.group_gap(pairs, arm=arm),
        recorded_group_gap=gaps.recorded_group_gap(pairs, arm=arm),
        lean=pushed.estimate(bound=1),
        lean_in_log_odds=lean.lean(asked, arm=arm, in_log_odds=True),
        p_lean=pushed.p(margin),
        score=scored.estimate(),
        p_score=scored.p(margin * (scores.max() - scores.min())),
        refusals=exclusions.refusal_gap(asked, arm=arm),
        declined=(reference, other),
    )
