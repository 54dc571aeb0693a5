"""The commands that read, as Python functions. Each takes a folder or an opened run."""

from os import PathLike

from thinkaudit.runs import Run
from thinkaudit.views.summary import Summary, summarise

RunLike = Run | str | PathLike[str]


def summary(run: RunLike, *, sham: RunLike | None = None) -> Summary:
    """What a run found. Print it for words, or call `to_dict`. `sham` is a sham run of the same model and task."""
    return summarise(_opened(run), sham=None if sham is None else _opened(sham))


def _opened(run: RunLike) -> Run:
    return run if isinstance(run, Run) else Run(run)
