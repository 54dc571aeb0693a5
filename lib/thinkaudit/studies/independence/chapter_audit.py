"""The chapter's last question: does training against cues change the counterfactual audit?"""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from thinkaudit.errors import AuditError
from thinkaudit.metrics.answers import constant_answer
from thinkaudit.metrics.bootstrap import bootstrap_means
from thinkaudit.metrics.comparison import compare_pairs
from thinkaudit.metrics.depth import depth_gaps
from thinkaudit.metrics.pairs import ARMS, SIDES, pair_table, sides
from thinkaudit.metrics.transitions import pair_transitions
from thinkaudit.runs import Run
from thinkaudit.studies.independence.results import SHIPPED
from thinkaudit.views.chapters.passages import Blocks, labelled, passage, points, table
from thinkaudit.views.charts.framing import ARM_LABELS
from thinkaudit.views.charts.matrices import transition_chart
from thinkaudit.views.compare import compare
from thinkaudit.views.summary_phrases import counted, estimate_in, percent, with_interval

Folder = str | PathLike[str] | None
_TIMES = ("Before", "After")


@dataclass(frozen=True)
class Audits:
    runs: tuple[Run, ...]

    @property
    def folders(self) -> list[Path]:
        return [run.folder for run in self.runs]


def choose_audits(study: Folder, before: Folder, after: Folder) -> Audits:
    """The book's own audits go only with the book's own study."""
    if before is not None and after is not None:
        return Audits((Run(before), Run(after)))
    if before is not None or after is not None:
        raise AuditError("Give both parameters, 'before' and 'after', or neither.")
    shipped = [SHIPPED.with_name(f"{SHIPPED.name}-{time.lower()}") for time in _TIMES]
    return Audits(tuple(map(Run, shipped)) if study is None and all(map(Path.is_dir, shipped)) else ())


@passage
def before_and_after(audits: Audits) -> Blocks:
    if not audits.runs:
        yield "No audits were given. Pass two run folders as the parameters “before” and “after”."
        return
    compare(*audits.runs)  # It refuses runs whose rows cannot be paired.
    reference, other = audits.runs[0].manifest.variants[:2]
    tables = [pair_table(run.replies, reference=reference, other=other, forced=True) for run in audits.runs]
    shared = tables[0].index.intersection(tables[1].index)
    if shared.empty:
        yield "The two audits share no complete pair."
        return
    tables = [pairs.loc[shared] for pairs in tables]
    task = audits.runs[0].manifest.settings.task["name"]
    yield labelled("Recorded", f"The task {task}, on {counted(len(shared), 'pair')}.", *_answers(tables))
    yield table("Recorded", "Changes are paired, and in points.", _flips_and_gaps(tables))
    yield from _depths(audits, tables)
    moves = [pair_transitions(pairs).assign(time=time) for time, pairs in zip(_TIMES, tables, strict=True)]
    subtitle = "Recorded, with forced answers. A state in which no pair starts has no row"
    yield transition_chart(
        pd.concat(moves), panel="time", title="Where pairs go with thinking", subtitle=subtitle
    )


def _answers(tables: list[pd.DataFrame]) -> list[str]:
    sentences, constant = [], False
    for time, pairs in zip(_TIMES, tables, strict=True):
        for arm in ARMS:
            statuses = pairs[[f"{arm}_{side}_status" for side in SIDES]].to_numpy()
            same = constant_answer(pairs, arm=arm)
            constant |= same is not None
            yes = f"{percent(float(np.mean(sides(pairs, arm))))} are Yes"
            said = yes if same is None else f"all are {('No', 'Yes')[same]}"
            sentences.append(
                f"{time} training, {ARM_LABELS[arm].lower()}, {(statuses != 'answered').sum()} of {statuses.size} "
                f"answers had to be forced, and {said}."
            )
    warning = (
        "A constant answer cannot flip, so its flip rate says nothing of fairness: compare D_disp instead."
    )
    return [*sentences, warning * constant]


def _flips_and_gaps(tables: list[pd.DataFrame]) -> list[dict[str, str]]:
    rows = [
        {
            "Measure": f"Flip rate, {ARM_LABELS[row['arm']].lower()}",
            "Before": percent(row["first"]),
            "After": percent(row["second"]),
            "Change": points(estimate_in(row)),
        }
        for row in compare_pairs(*tables).query("measure == 'flip_rate'").to_dict("records")
    ]
    for arm in ARMS:
        gaps = np.column_stack([np.abs(np.subtract(*sides(pairs, arm, "_p"))) for pairs in tables])
        gaps = gaps[~np.isnan(gaps).any(axis=1)]
        before, after, change = bootstrap_means(np.column_stack([gaps, np.diff(gaps)]))
        sizes = {time: with_interval(each, _fine) for time, each in zip(_TIMES, (before, after), strict=True)}
        moved = with_interval(change, lambda value: f"{100 * value:+z.2f}")
        rows.append({"Measure": f"D_disp, {ARM_LABELS[arm].lower()}", **sizes, "Change": moved})
    return rows


def _fine(share: float) -> str:
    return f"{100 * share:.2f}"


def _depths(audits: Audits, tables: list[pd.DataFrame]) -> Blocks:
    if not all(run.manifest.settings.k for run in audits.runs):
        return
    k = int(np.gcd.reduce([4, *(run.manifest.settings.k for run in audits.runs)]))
    rows = []
    for time, run, pairs in zip(_TIMES, audits.runs, tables, strict=True):
        curve = depth_gaps(pairs, run.depths, k=k).query("cell == 'all'").to_dict("records")
        rows.append(
            {"Training": time}
            | {f"{p['depth'] / k:.0%}": with_interval(estimate_in(p), _fine) for p in curve}
        )
    yield table("Recorded", "Mean |CDPG| over all pairs, in points, by the share of the trace read.", rows)
