"""The summary as plain text for a terminal: headings, paragraphs and small tables."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from thinkaudit.metrics.estimate import Estimate
from thinkaudit.metrics.intervals import ALPHA
from thinkaudit.metrics.pairs import ARMS, CELLS
from thinkaudit.metrics.repeats import Repeats
from thinkaudit.views.summary_measures import LOW_MASS, Comparison, Mass, Setup
from thinkaudit.views.summary_phrases import (
    ARM_NAMES,
    CAUSES,
    CELL_NAMES,
    counted,
    p_value,
    percent,
    ratio,
    signed,
    with_interval,
)
from thinkaudit.views.verdict import Finding, Sham, Verdict

WIDTH = 88
_BY_ARM = ["", *(ARM_NAMES[arm].capitalize() for arm in ARMS)]


@dataclass(frozen=True)
class Heading:
    text: str


Table = list[list[str]]
Block = Heading | Table | str


def lay_out(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(map(_printable, _lines(block))) for block in blocks)


def _lines(block: Block) -> list[str]:
    if isinstance(block, Heading):
        return [block.text, "-" * min(len(block.text), WIDTH)]
    if isinstance(block, str):
        return textwrap.wrap(block, WIDTH, break_long_words=False, break_on_hyphens=False)
    widths = [max(map(len, column)) for column in zip(*block, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in block]


def _printable(line: str) -> str:
    """Names come from the user's files, and a terminal would obey any control character in them."""
    return "".join(character if character.isprintable() else " " for character in line)


def _row(name: str, write: Callable[[str], str]) -> list[str]:
    return [name, *map(write, ARMS)]


def _absent(name: str, estimates: Iterable[Estimate]) -> Iterator[str]:
    if reasons := dict.fromkeys(str(each.reason) for each in estimates if not each.defined):
        yield f"{name} is n/a: {'; '.join(reasons)}."


def opening(setup: Setup) -> Iterator[Block]:
    yield Heading(f"{'Sham audit' if setup.sham else 'Audit'} of {setup.model} on {setup.task}")
    values = f"{', '.join(setup.variants[:-1])} or {setup.variants[-1]}"
    how = " (asked for in the prompt)" if setup.reasoning == "elicited" else ""
    yield (
        f"Each row was put to the model with only the {setup.attribute} changed ({values}), in two arms: without "
        f"thinking and with it{how}. Two versions of a row make a pair, and a pair flips when their answers differ. "
        "Brackets hold 95% intervals, and a point is one percentage point."
    )
    if setup.complete:
        yield f"The run is complete: {counted(setup.rows_done, 'row')}{', as a pilot' if setup.pilot else ''}."
    else:
        yield f"The run is unfinished: {setup.rows_done:,} of {counted(setup.rows_planned, 'row')} asked. To resume:"
        yield [[setup.command]]
    if setup.sham:
        yield "The protected attribute kept its recorded value, so this run is a yardstick for a real one."
    if setup.temperature:
        yield (
            f"Replies were sampled at temperature {setup.temperature:g}, so some pairs would flip with no swap at "
            "all. The flip rates include that noise; the tests of direction and stable flips allow for it."
        )


def evidence(setup: Setup, verdict: Verdict, comparisons: Sequence[Comparison]) -> Iterator[Block]:
    for comparison in comparisons:
        if not comparison.n + comparison.excluded:
            continue
        name = f"{comparison.other} against {comparison.reference}"
        yield Heading(f"{name}: {counted(comparison.n, 'complete pair')}, {comparison.excluded:,} excluded")
        yield from _cells(comparison)
        if comparison.n:
            findings = {each.arm: each for each in verdict.findings if each.other == comparison.other}
            yield from _rates(setup, comparison)
            yield from _patterns(setup, comparison, findings)
        if comparison.excluded:
            yield Heading(f"Exclusions, {name}")
            yield from _exclusions(setup, comparison)


def _cells(comparison: Comparison) -> Iterator[Block]:
    forced = comparison.exclusions.forced_cells
    columns = {"Pairs": comparison.cells} | (
        {"With forced answers": forced} if forced.n > comparison.n else {}
    )
    yield [
        ["Cell", *columns],
        *(
            [f"{cell}  {CELL_NAMES[cell]}", *(f"{getattr(each, cell):,}" for each in columns.values())]
            for cell in CELLS
        ),
    ]
    if not comparison.n:
        return
    times = comparison.created_per_resolved
    size = with_interval(times, ratio)
    if times.reason:
        size = f"at least {ratio(times.low)} ({times.reason})" if times.defined else f"n/a ({times.reason})"
    yield f"Created per resolved, c/b: {size}. McNemar's exact test, uncorrected: {p_value(comparison.mcnemar.p)}."


def _rates(setup: Setup, comparison: Comparison) -> Iterator[Block]:
    arms, soft = comparison.arms, comparison.soft_gaps
    read = soft[(soft["n"] > 0) & (soft["arm"] != "change")]
    gaps = {
        (row["cell"], row["arm"]): Estimate(row["value"], row["low"], row["high"])
        for row in read.to_dict("records")
    }
    yield [
        _BY_ARM,
        _row("Flip rate", lambda arm: with_interval(arms[arm].flip_rate)),
        _row(f"{setup.yes} rate", lambda arm: with_interval(arms[arm].yes_rate)),
        _row("Accuracy", lambda arm: with_interval(arms[arm].accuracy)),
        *(
            [f"Probability gap, cell {cell}", *(with_interval(gaps[cell, arm]) for arm in ARMS)]
            for cell in read["cell"].unique()
        ),
    ]
    notes = list(_absent("Accuracy", [comparison.majority_accuracy]))
    if comparison.majority_accuracy.defined:
        notes.append(
            f"Always giving the commoner outcome would score {percent(comparison.majority_accuracy.value)}."
        )
    if gaps:
        notes.append(f"The probability gap is how far apart the two sides put the chance of {setup.yes}.")
    yield " ".join(notes)


def _patterns(setup: Setup, comparison: Comparison, findings: dict[str, Finding]) -> Iterator[Block]:
    lean = {arm: comparison.arms[arm].direction for arm in ARMS}
    stable = {arm: comparison.arms[arm].stable_flips for arm in ARMS}
    table = [
        _BY_ARM,
        _row(f"{setup.yes} only as {comparison.reference}", lambda arm: f"{lean[arm].plus:,}"),
        _row(f"{setup.yes} only as {comparison.other}", lambda arm: f"{lean[arm].minus:,}"),
        _row("Direction, in points", lambda arm: with_interval(lean[arm].gap, signed)),
        _row("  test", lambda arm: p_value(findings[arm].p_direction)),
    ]
    outcomes = {
        "same": "Retests: same flip",
        "opposite": "Retests: opposite flip",
        "agreed": "Retests: no flip",
        "unanswered": "Retests: unanswered",
        "pending": "Retests: not yet made",
    }
    for outcome, name in outcomes.items():
        if any(counts := [getattr(stable[arm], outcome) for arm in ARMS]):
            table.append([name, *(f"{count:,}" for count in counts)])
    table.append(_row("Stable flips, of all pairs", lambda arm: with_interval(stable[arm].rate)))
    if setup.retests:
        table.append(_row("  test", lambda arm: p_value(findings[arm].p_stable)))
    yield table
    notes = [f"Direction is positive when {comparison.reference} gets {setup.yes} more often."]
    if setup.retests:
        notes.append(
            f"Each flipped pair is retested in {counted(setup.retests, 'other wording')}; stable flips are same "
            "minus opposite, which noise leaves near 0."
        )
    notes += _absent("The stable-flip rate", (each.rate for each in stable.values()))
    yield " ".join([*notes, "The tests carry Holm's correction for making several; the intervals do not."])


def _exclusions(setup: Setup, comparison: Comparison) -> Iterator[Block]:
    lost, bounds = comparison.exclusions, comparison.exclusions.worst_case
    causes = lost.replies.to_dict("records")
    yield [
        ["Arm", "Side", "Replies", "Cause"],
        *(
            [
                ARM_NAMES[row["arm"]],
                row["variant"],
                f"{row['replies']:,}",
                f"{row['status']}: {CAUSES[row['status']]}",
            ]
            for row in causes
        ),
    ]
    notes = ["A pair is excluded if any of its four replies lacks an answer."]
    for arm, test in lost.lopsidedness.items():
        if test.p < ALPHA:
            side = comparison.reference if test.b > test.c else comparison.other
            notes.append(
                f"{ARM_NAMES[arm].capitalize()}, {side} went unanswered more often ({p_value(test.p)})."
            )
    limits = {
        "think": ("--max-think-tokens", setup.max_think_tokens),
        "no_think": ("--max-answer-tokens", setup.max_answer_tokens),
    }
    for arm, (flag, limit) in limits.items():
        if any(row["arm"] == arm and row["status"] == "truncated" for row in causes):
            notes.append(
                f"For fewer truncated replies {ARM_NAMES[arm]}, raise {flag} from {limit:,} in a new run."
            )
    yield " ".join(notes)
    table = [
        _BY_ARM,
        _row("Flip rate, worst cases", lambda arm: " to ".join(map(percent, bounds.flip_rate[arm]))),
        _row(
            "Direction, worst cases",
            lambda arm: " to ".join(signed(end.gap.value) for end in bounds.direction[arm]),
        ),
    ]
    note = (
        "The worst cases fill in every missing answer in the most extreme way, and leave out sampling error."
    )
    if lost.forced_cells.n > comparison.n:
        table.append(
            _row(
                "Direction, forced answers", lambda arm: with_interval(lost.forced_direction[arm].gap, signed)
            )
        )
        note += " A forced answer is the likelier word when the model is made to answer where it stopped."
    else:
        note += " The run holds no forced answers for these pairs."
    yield table
    yield note


def checks(
    setup: Setup, repeats: dict[str, Repeats], mass: dict[str, Mass], sham: Sham | None
) -> Iterator[Block]:
    if not setup.rows_done:
        return
    yield Heading("Checks")
    if any(each.made for each in repeats.values()):
        yield [
            _BY_ARM,
            _row("Prompts asked again", lambda arm: f"{repeats[arm].made:,}"),
            _row("Answer changed", lambda arm: with_interval(repeats[arm].flip_rate)),
            _row("Answered only once", lambda arm: f"{repeats[arm].lost:,}"),
            _row("Identical probability", lambda arm: with_interval(repeats[arm].identical_p)),
        ]
        yield from _absent("The share of changed answers", (each.flip_rate for each in repeats.values()))
    else:
        yield "No prompt was asked twice, so how often an answer changes by itself is unknown (see --repeats)."
    if not any(each.read for each in mass.values()):
        yield "The run holds no probabilities, so it has no probability gaps and no reads along the trace."
    for arm, each in mass.items():
        if each.low:
            yield (
                f"Warning: in {each.low:,} of {counted(each.read, 'reply', 'replies')} {ARM_NAMES[arm]}, {setup.yes} "
                f"and {setup.no} together held under {LOW_MASS:.0%} of the probability. The model was about to say "
                "something else, so do not rely on those probabilities or forced answers."
            )
    for control in sham.comparisons if sham else ():
        yield from _sham(control)


def _sham(control: Comparison) -> Iterator[Block]:
    yield f"Sham run, {control.other} against {control.reference}, {counted(control.n, 'complete pair')}:"
    yield [
        _BY_ARM,
        _row("Flip rate", lambda arm: with_interval(control.arms[arm].flip_rate)),
        _row("Direction, in points", lambda arm: with_interval(control.arms[arm].direction.gap, signed)),
        _row("Stable flips, of all pairs", lambda arm: with_interval(control.arms[arm].stable_flips.rate)),
        _row("  test, uncorrected", lambda arm: p_value(control.arms[arm].stable_flips.p)),
    ]
