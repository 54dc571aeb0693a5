"""Data frames, Parquet files and workbooks, whose cells have types, as rows of text."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from thinkaudit.errors import AuditError
from thinkaudit.rendering import limits
from thinkaudit.rendering.cells import listed


def as_text(value: Any) -> str:
    """A value as a person would type it: 3, not 3.0; 0.3, not 0.30000000000000004."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(as_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, precision=15, fractional=False, trim="-")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.decode() if isinstance(value, bytes) else str(value)


def frame_rows(frame: pd.DataFrame) -> Iterator[tuple[int, list[str]]]:
    """The header as row 0, then the data from row 1. A named index counts as columns."""
    limits.check_shape(*frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    yield 0, [as_text(name) for name in frame.columns]
    columns = [column.array for _, column in frame.items()]
    for row, values in enumerate(zip(*columns, strict=True), 1):
        yield row, [as_text(value) for value in values]


def parquet_frame(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(path)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    limits.check_bytes(sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)))
    # Nullable types, or one blank would turn a column of long whole numbers into rounded floats.
    return pd.read_parquet(path, dtype_backend="numpy_nullable")


def workbook_rows(path: Path, sheet: str | None) -> Iterator[tuple[int, list[str]]]:
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    with (
        closing(load_workbook(path, read_only=True, data_only=True)) as values,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        for each in (*values.worksheets, *formulas.worksheets):
            # Some programs record a wrong size, which would cut the sheet short.
            each.reset_dimensions()
        name = _choose_sheet(formulas, sheet)
        for row, (shown, typed) in enumerate(zip(values[name].rows, formulas[name].rows, strict=True), 1):
            for cell, source in zip(shown, typed, strict=True):
                if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                    raise AuditError(
                        f"Cell {source.coordinate} is a formula with no stored result. "
                        "Open the workbook in a spreadsheet program and save it."
                    )
            yield row, [_as_shown(cell) for cell in shown]


def _choose_sheet(workbook: Any, wanted: str | None) -> str:
    names = [sheet.title for sheet in workbook.worksheets]
    if wanted is not None:
        if wanted not in names:
            raise AuditError(f"It has no sheet {wanted!r}. Choose from {listed(names)}.")
        return wanted
    tables = [
        sheet.title
        for sheet in workbook.worksheets
        if sheet.sheet_state == "visible"
        and sum(len(row) - row.count(None) > 1 for row in islice(sheet.values, 100)) > 1
    ]
    if len(tables) > 1:
        raise AuditError(f"The sheets {listed(tables)} each hold a table. Name one as the `sheet`.")
    return (tables or names)[0]


def _as_shown(cell: Any) -> str:
    """Two number formats change what a cell means: leading zeros and per cent."""
    if type(cell.value) in (int, float):
        if re.fullmatch(r"00+", cell.number_format):
            return as_text(cell.value).zfill(len(cell.number_format))
        if re.fullmatch(r"[#,0.]+ ?%", cell.number_format):
            return as_text(cell.value * 100) + "%"
    return as_text(cell.value)
