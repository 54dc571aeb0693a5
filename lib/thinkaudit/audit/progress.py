"""The progress bar, on standard error. A log file gets a line now and then instead."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from thinkaudit.audit.examiner import Examiner, Reply
from thinkaudit.audit.schedule import THINK, Key

if TYPE_CHECKING:
    from thinkaudit.audit.cluster import ClusterExaminer

_SECONDS_BETWEEN_LINES = 30
_NO_THINK_COST = 0.02
_MOST_CREDIT_IN_FLIGHT = 0.85


def ask_with_progress(
    stage: str, examiner: "Examiner | ClusterExaminer", keys: Sequence[Key]
) -> Iterator[list[Reply]]:
    with _StageProgress(stage, keys, examiner.options.max_think_tokens / 2) as progress:
        for replies in examiner.ask(keys, progress.token):
            yield replies
            progress.finished(map(Key.of, replies))


class _StageProgress:
    """Counts work in think replies. Those in flight earn credit by the token, as the first may take minutes."""

    def __init__(self, stage: str, keys: Sequence[Key], typical_tokens: float) -> None:
        self._stage, self._replies, self._per_token = stage, len(keys), 1 / typical_tokens
        self._total = sum(map(_cost, keys))
        self._done, self._work = 0, 0.0
        self._in_flight: dict[Key, float] = {}
        self._began = self._last_line = time.monotonic()
        self._console = Console(stderr=True, force_jupyter=False)
        self._bar = Progress(
            TextColumn(stage),
            BarColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            disable=not self._console.is_terminal,
            refresh_per_second=1,
        )
        self._task = self._bar.add_task(self._status(), total=self._total)

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def token(self, key: Key) -> None:
        if key.arm == THINK and self._in_flight.get(key, 0.0) < _MOST_CREDIT_IN_FLIGHT:
            self._in_flight[key] = self._in_flight.get(key, 0.0) + self._per_token
            self._work += self._per_token
        self._show()

    def finished(self, keys: Iterable[Key]) -> None:
        for key in keys:
            self._work += _cost(key) - self._in_flight.pop(key, 0.0)
            self._done += 1
        self._show()

    def _show(self) -> None:
        if self._console.is_terminal:
            self._bar.update(self._task, completed=self._work, description=self._status())
        elif self._done == self._replies or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            filled = round(20 * self._work / self._total)
            self._console.out(f"{self._stage} [{'#' * filled:.<20}] {self._status()}", highlight=False)

    def _status(self) -> str:
        count, elapsed = f"{self._done:,}/{self._replies:,} replies", time.monotonic() - self._began
        if self._done == self._replies:
            return f"{count} in {duration(elapsed)}, none left"
        if self._work < min(1.0, self._total / 20):
            return f"{count}, working out the time left"
        return f"{count}, about {duration(elapsed * (self._total / self._work - 1))} left"


def _cost(key: Key) -> float:
    return 1.0 if key.arm == THINK else _NO_THINK_COST


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
