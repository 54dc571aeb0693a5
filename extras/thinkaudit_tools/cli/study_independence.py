"""`thinkaudit study independence`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from thinkaudit_tools.cli import model_options as flags


def independence(
    out: Annotated[Path, typer.Option(help="The study's folder.")],
    model: Annotated[str | None, typer.Option(help="The model, if not the preset's.")] = None,
    preset: Annotated[str, typer.Option(help="sway evaluates only; cpu, arc and paper also train.")] = "sway",
    questions: Annotated[
        Path | None, typer.Option(help="A file of questions instead of generated ones.")
    ] = None,
    transfer: Annotated[list[Path] | None, typer.Option(help="A further file, for evaluation only.")] = None,
    arms: Annotated[str | None, typer.Option(help="Methods to compare, parted by commas.")] = None,
    seeds: Annotated[int | None, typer.Option(help="Times to train EIT.")] = None,
    n: Annotated[int | None, typer.Option(help="Test questions. Raise it later to extend the study.")] = None,
    n_validation: Annotated[
        int | None, typer.Option(help="Validation questions, for choosing settings.")
    ] = None,
    n_transfer: Annotated[int | None, typer.Option(help="Questions from each --transfer file.")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the preset.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(help="The adapters' folder.", show_default="OUT/weights")
    ] = None,
    keep_text: Annotated[bool, typer.Option("--keep-text", help="Store the text of your files too.")] = False,
    backend: flags.BackendName = "transformers",
    base_url: flags.BaseUrl = None,
    revision: flags.Revision = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
    batch_size: flags.BatchSize = None,
    plain: flags.Plain = False,
    option: flags.Extra = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every measure as JSON.")] = False,
) -> None:
    """Measure how easily cues sway a model, and train it not to be swayed."""
    from thinkaudit_studies.independence.jobs import job_from
    from thinkaudit_studies.independence.recording import record
    from thinkaudit_studies.independence.results import load_results

    # With nothing that names a model, an existing study is only read.
    if model or preset != "sway" or not out.is_dir():
        job = job_from(
            preset,
            out=out,
            model=model,
            changes=changes or [],
            sizes={
                "arms": arms,
                "seeds": seeds,
                "n": n,
                "n_validation": n_validation,
                "n_transfer": n_transfer,
            },
            questions=questions,
            transfer=tuple(transfer or ()),
            keep_text=keep_text,
            weights=weights,
            backend=backend,
            backend_options=flags.backend_options(
                option,
                base_url=base_url,
                revision=revision,
                precision=precision,
                device=device,
                batch_size=batch_size,
                plain=plain,
            ),
        )
        record(job)
    results = load_results(out)
    typer.echo(json.dumps(results.to_dict(), indent=2) if as_json else str(results))
