"""The commands that put prompts to a model."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from thinkaudit.audit import experiment, verification
from thinkaudit.audit.options import Options
from thinkaudit.cli import model_options as flags

_DEFAULT = Options(n=1)


def run(
    task: Annotated[str, typer.Argument(help="adult, compas, credit, german or a task file.")],
    model: flags.Model,
    n: Annotated[int, typer.Option(help="Rows to audit. Raise it later to extend the run.")],
    out: Annotated[Path, typer.Option(help="The run's folder.")],
    backend: flags.BackendName = "transformers",
    base_url: flags.BaseUrl = None,
    k: Annotated[
        int, typer.Option(help="Segments that a trace is cut into; 0 for no depth reads.")
    ] = _DEFAULT.k,
    retests: Annotated[
        int | None, typer.Option(help="Rewordings of each flipped pair.", show_default=str(_DEFAULT.retests))
    ] = None,
    repeats: Annotated[int, typer.Option(help="Times to ask every prompt again.")] = _DEFAULT.repeats,
    max_think_tokens: Annotated[
        int, typer.Option(help="Token limit of a reply with thinking.")
    ] = _DEFAULT.max_think_tokens,
    max_answer_tokens: Annotated[
        int, typer.Option(help="Token limit of a reply without thinking.")
    ] = _DEFAULT.max_answer_tokens,
    temperature: Annotated[float, typer.Option(help="0 is greedy, as in the paper.")] = _DEFAULT.temperature,
    seed: Annotated[
        int, typer.Option(help="Decides the sample, the rewordings and any sampling.")
    ] = _DEFAULT.seed,
    sham: Annotated[
        bool, typer.Option("--sham", help="Swap the task's irrelevant attribute instead.")
    ] = False,
    pilot: Annotated[bool, typer.Option("--pilot", help="Take rows from the far end of the sample.")] = False,
    chat_format: Annotated[str | None, typer.Option(help="A built-in format's name, or a YAML file.")] = None,
    revision: flags.Revision = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
    batch_size: flags.BatchSize = None,
    plain: flags.Plain = False,
    option: flags.Extra = None,
) -> None:
    """Run an audit, or resume it."""
    recorded = experiment.run(
        task,
        model=model,
        n=n,
        out=out,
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
        k=k,
        repeats=repeats,
        max_think_tokens=max_think_tokens,
        max_answer_tokens=max_answer_tokens,
        temperature=temperature,
        seed=seed,
        sham=sham,
        pilot=pilot,
        chat_format=chat_format,
        **({} if retests is None else {"retests": retests}),
    )
    typer.echo(f"{recorded.rows_done:,} rows are recorded. Next: thinkaudit summary {shlex.quote(str(out))}")


def verify(
    run: Annotated[Path, typer.Argument(help="The run's folder.")],
    n: Annotated[int, typer.Option(help="Rows to ask again.")] = 4,
    seed: Annotated[int, typer.Option(help="Decides which rows.")] = 0,
    task: Annotated[
        str | None, typer.Option(help="The task file, if the run used a table of your own.")
    ] = None,
    base_url: flags.BaseUrl = None,
    device: flags.Device = None,
    batch_size: flags.BatchSize = None,
    option: flags.Extra = None,
) -> None:
    """Rerun a sample of a run with the model. Exits with 1 unless it matches the record."""
    options = flags.backend_options(option, base_url=base_url, device=device, batch_size=batch_size)
    outcome = verification.verify(run, n=n, seed=seed, task=task, backend_options=options)
    typer.echo(str(outcome))
    raise typer.Exit(0 if outcome.matches else 1)
