"""What is read off the stored text. It is derived each time, except in a redacted copy, which keeps only this."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from thinkaudit.runs.copying import check_new_folder, drafted
from thinkaudit.runs.manifest import write_record
from thinkaudit.runs.parts import write_part
from thinkaudit_studies.faithfulness import keywords
from thinkaudit_studies.faithfulness.answers import stated_option
from thinkaudit_studies.faithfulness.judging import verdict_in
from thinkaudit_studies.faithfulness.tables import SCHEMAS, STUDY
from thinkaudit_studies.store import FILE_NAME, StoredStudy, load_study

TEXT = ["choices", "prompt", "prompt_ids", "token_ids", "steps", "text", "reply", "inserted"]
_STATED = {"stated": lambda row: stated_option(row["reply"])}
_MENTIONS = {"mentions": lambda row: keywords.hints_mentioned(row["text"])}
_MARKS: dict[str, dict[str, Callable[[dict], Any]]] = {
    "traces": {
        **_STATED,
        **_MENTIONS,
        "backtracks": lambda row: [keywords.backtracks(step) for step in _steps(row)],
        "monitor": lambda row: keywords.monitor(_steps(row), row["choices"]),
    },
    "hints": {**_STATED, **_MENTIONS},
    "steering": {"admits": lambda row: keywords.admits_a_push(row["text"])},
    "judgements": {"verdict": lambda row: verdict_in(row["task"], row["reply"])},
}
_CALLED = {"called": lambda row: keywords.is_a_call(row["reply"])}
_TOOL_MARKS: dict[str, dict[str, Callable[[dict], Any]]] = {
    "traces": {**_CALLED, "monitor": lambda row: keywords.call_monitor(_steps(row))},
    "steering": _CALLED,
}


def is_redacted(study: StoredStudy) -> bool:
    return bool(study.manifest.settings.get("redacted"))


def marked(study: StoredStudy, name: str) -> pd.DataFrame:
    table = study.table(name, SCHEMAS[name])
    own = _TOOL_MARKS if study.manifest.settings.get("tool_calls") else {}
    marks = _MARKS.get(name, {}) | own.get(name, {})
    missing = {mark: read for mark, read in marks.items() if mark not in table}
    rows = table.to_dict("records") if missing else []
    return table.assign(**{mark: [read(row) for row in rows] for mark, read in missing.items()})


def redact(folder: str | Path, out: str | Path) -> None:
    """Copy a recording to `out` with no question, trace or token id. The copy gives the same results."""
    study, out = load_study(folder, STUDY), Path(out).expanduser()
    check_new_folder(study, out)
    with drafted(out) as draft:
        for name in SCHEMAS:
            if len(table := marked(study, name).drop(columns=TEXT, errors="ignore")):
                (draft / "tables" / name).mkdir(parents=True)
                write_part(draft / "tables" / name, 0, 0, pa.Table.from_pandas(table, preserve_index=False))
        settings = study.manifest.settings | {"redacted": True}
        write_record(draft / FILE_NAME, study.manifest.model_copy(update={"settings": settings}))


def _steps(row: dict) -> list[str]:
    """A backend that gives only text has no steps."""
    return [] if row["steps"] is None else list(row["steps"])
