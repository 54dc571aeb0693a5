"""The largest table that is read."""

from thinkaudit.errors import AuditError

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 30_000_000
MAX_CELL_LENGTH = 10_000
MAX_BYTES = 500_000_000


def check_shape(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise AuditError(f"The table is over the limit of {limit:,} {unit}. Save a part of it.")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise AuditError(f"The table is over the limit of {MAX_BYTES:,} bytes, unpacked. Save a part of it.")
