"""The commands that read a run. None of them needs the model."""

import json
from pathlib import Path
from typing import Annotated

import typer

import thinkaudit
from thinkaudit.audit import reparsing
from thinkaudit.runs.copying import redacted_copy
from thinkaudit.views import export as exporting
from thinkaudit.views.summary_phrases import counted

RunFolder = Annotated[Path, typer.Argument(help="The run's folder.")]
ShamFolder = Annotated[Path | None, typer.Option(help="A sham run of the same model and task.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of words.")]
Redact = Annotated[bool, typer.Option("--redact", help="Leave out every prompt and trace.")]
NewFolder = Annotated[Path, typer.Option(help="A new folder for the copy.")]


def summary(run: RunFolder, sham: ShamFolder = None, as_json: AsJson = False) -> None:
    """Say what a run found: cells, rates, intervals and exclusions."""
    found = thinkaudit.summary(run, sham=sham)
    typer.echo(json.dumps(found.to_dict(), indent=2, allow_nan=False) if as_json else str(found))


def report(
    run: RunFolder,
    out: Annotated[Path, typer.Option(help="The HTML file to write.")],
    sham: ShamFolder = None,
    redact: Redact = False,
) -> None:
    """Write a run's report: one HTML file that works offline and prints."""
    typer.echo(f"Wrote {thinkaudit.report(run, out, sham=sham, redact=redact)}")


def compare(first: RunFolder, second: RunFolder, as_json: AsJson = False) -> None:
    """Compare two runs on the same rows, pair by pair."""
    found = thinkaudit.compare(first, second)
    typer.echo(json.dumps(found.to_dict(), indent=2, allow_nan=False) if as_json else str(found))


def export(
    run: RunFolder,
    out: Annotated[Path, typer.Option(help="The .csv or .parquet file to write.")],
    depths: Annotated[
        bool, typer.Option("--depths", help="Write the reads along each trace instead.")
    ] = False,
    redact: Redact = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a run's replies as CSV or Parquet."""
    rows = exporting.export(thinkaudit.load(run), out, depths=depths, redact=redact, overwrite=overwrite)
    typer.echo(f"Wrote {counted(rows, 'row')} to {out}")


def redact(run: RunFolder, out: NewFolder) -> None:
    """Copy a run without its prompts, traces and token ids."""
    redacted_copy(thinkaudit.load(run), out)
    typer.echo(
        f"Wrote {out}. It keeps each row's number, recorded group, outcome, answers and probabilities."
    )


def reparse(run: RunFolder, out: NewFolder) -> None:
    """Copy a run, parsing its stored text again without the model."""
    typer.echo(str(reparsing.reparse(thinkaudit.load(run), out)))
