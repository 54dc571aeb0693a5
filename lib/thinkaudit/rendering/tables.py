"""Tables as text."""

from hashlib import sha256
from pathlib import Path

import pandas as pd

from thinkaudit.rendering.sections import Reading


def read_table(source: Path | pd.DataFrame, reading: Reading | None = None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.astype(str).fillna("").reset_index(drop=True)
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def content_hash(table: pd.DataFrame) -> str:
    """Of the names and cells as read, which hold no tab or line break."""
    digest = sha256()
    for name in table.columns:
        digest.update(("\t".join([name, *table[name].tolist()]) + "\n").encode())
    return digest.hexdigest()
