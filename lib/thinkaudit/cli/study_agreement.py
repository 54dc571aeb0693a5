"""`thinkaudit study agreement`."""

from pathlib import Path
from typing import Annotated

import typer


def agreement(
    panel: Annotated[str, typer.Argument(help="A panel file, or book.")],
    out: Annotated[Path, typer.Option(help="The study's folder.")],
) -> None:
    """Put ten bias instruments to a panel of models, and say whether they agree on a ranking."""
    from thinkaudit.studies.agreement.recording import record

    record(panel, out)
