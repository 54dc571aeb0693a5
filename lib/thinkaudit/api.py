"""The commands that read, as Python functions. Each takes a folder or an opened run."""

from os import PathLike
from pathlib import Path

from thinkaudit.runs import Run
from thinkaudit.views import compare as comparing
from thinkaudit.views.summary import Summary, summarise

RunLike = Run | str | PathLike[str]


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
