"""The commands that need no model, as Python functions. A run is given as a folder, or already opened."""

from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any

from thinkaudit.rendering import Profiles, load_task
from thinkaudit.runs import Run
from thinkaudit.views import compare as comparing
from thinkaudit.views.summary import Summary, summarise

RunLike = Run | str | PathLike[str]


def preview(
    task: str | PathLike[str], *, n: int = 3, seed: int = 0, sham: bool = False, wording: int = 0
) -> list[dict[str, Any]]:
    """The first `n` rows of a task's sample. Each has `texts`, which maps a protected value to its prompt."""
    profiles = Profiles(load_task(str(task)), seed=seed, sham=sham)
    entries = []
    for item in range(min(n, len(profiles))):
        person = profiles.person(item)
        texts = {variant: profiles.text(item, variant, wording) for variant in profiles.variants}
        label = None if isnan(person.label) else person.label
        entries.append(
            {"item": item, "row": person.row, "group": person.group, "label": label, "texts": texts}
        )
    return entries


def summary(run: RunLike, *, sham: RunLike | None = None) -> Summary:
    """What a run found. Print it for words, or call `to_dict`. `sham` is a sham run of the same model and task."""
    return summarise(_opened(run), sham=None if sham is None else _opened(sham))


def report(
    run: RunLike, out: str | PathLike[str], *, sham: RunLike | None = None, redact: bool = False
) -> Path:
    """Write the run's report to the HTML file `out`. `redact` leaves out every prompt, trace and cell value."""
    # Imported here because Altair is slow to load, and only this needs it.
    from thinkaudit.views.report import write_report

    return write_report(_opened(run), Path(out), sham=None if sham is None else _opened(sham), redact=redact)


def compare(first: RunLike, second: RunLike) -> comparing.RunComparison:
    """How two runs on the same rows differ, paired. Print it for words, or call `to_dict`."""
    return comparing.compare(_opened(first), _opened(second))


def _opened(run: RunLike) -> Run:
    return run if isinstance(run, Run) else Run(run)
