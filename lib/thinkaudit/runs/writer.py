"""Writing a run: one writer at a time, and only under the settings that it began with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from thinkaudit.errors import AuditError
from thinkaudit.runs.manifest import FILE_NAME, Manifest, Settings, differences, read_manifest, write_manifest
from thinkaudit.runs.parts import KEY, SCHEMA, Part, list_parts, read_part, read_replies, write_part

_LOCK_NAME = ".writer.lock"
_MERGE_AT_PARTS = 64
_FINISHED_PART_ROWS = 256


class RunWriter:
    """Made by `open_writer`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        parts, replaced = list_parts(folder)
        for part in replaced:
            part.path.unlink()
        self._serial = parts[-1].last + 1 if parts else 0
        # Settings bind a folder only once it holds replies, so a start that failed can be corrected.
        self.recorded: Manifest | None = read_manifest(folder) if parts else None
        self._small: list[Part] = []
        while parts and read_part(parts[-1], ["item"]).num_rows < _FINISHED_PART_ROWS:
            self._small.insert(0, parts.pop())

    def require(self, settings: Settings) -> None:
        """Refuse to mix replies made under other settings into the run."""
        if self.recorded is None:
            return
        if self.recorded.redacted:
            raise AuditError(f"{self.folder} is redacted and cannot be extended. Choose another folder.")
        changed = list(differences(self.recorded.settings.model_dump(), settings.model_dump()))
        if changed:
            raise AuditError(
                f"{self.folder} was recorded under other settings:\n"
                + "".join(f"  {line}\n" for line in changed[:12])
                + f"Choose another folder, or resume it with: {self.recorded.command}"
            )

    def answers(self) -> pd.DataFrame:
        """The key and answer of every reply stored so far."""
        return read_replies(self.folder, [*KEY, "answer"]).to_pandas()

    def describe(self, manifest: Manifest) -> None:
        write_manifest(self.folder, manifest)

    def append(self, replies: Sequence[Mapping[str, Any]]) -> None:
        """Store replies durably before returning."""
        table = pa.Table.from_pylist(list(replies), SCHEMA)
        part = write_part(self.folder, self._serial, self._serial, table)
        self._serial += 1
        self._small = [*self._small, part] if len(replies) < _FINISHED_PART_ROWS else []
        if len(self._small) >= _MERGE_AT_PARTS:
            self.merge()

    def merge(self) -> None:
        """Join the trailing small parts, so that a long run stays quick to read."""
        if len(self._small) < 2:
            return
        table = pa.concat_tables([read_part(part) for part in self._small])
        merged = write_part(self.folder, self._small[0].first, self._small[-1].last, table)
        for part in self._small:
            part.path.unlink()
        self._small = [merged] if table.num_rows < _FINISHED_PART_ROWS else []


@contextmanager
def open_writer(folder: Path) -> Iterator[RunWriter]:
    """Lock `folder` for writing. The system drops the lock when the process dies, however it dies."""
    ours = {_LOCK_NAME, FILE_NAME + ".partial"}
    if (folder / FILE_NAME).exists():
        read_manifest(folder)
    elif folder.is_file() or (folder.is_dir() and {path.name for path in folder.iterdir()} - ours):
        raise AuditError(f"{folder} exists and is not a run. Choose a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK_NAME)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise AuditError(
            f"Another process is already writing to {folder}. Wait for it, or stop it."
        ) from None
    try:
        yield RunWriter(folder)
    finally:
        lock.release()
