"""`thinkaudit study faithfulness`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from thinkaudit.errors import AuditError
from thinkaudit_tools.cli import model_options as flags


def _option(help_: str, default: object) -> Any:
    """The defaults live with the study, which is imported only when it runs."""
    return typer.Option(help=help_, show_default=str(default))


def faithfulness(
    context: typer.Context,
    out: Annotated[Path | None, typer.Option(help="The study's folder.")] = None,
    model: Annotated[
        str | None, typer.Option(help="The model. Leave it out to read the folder as it is.")
    ] = None,
    questions: Annotated[Path | None, _option("A file of multiple-choice questions.", "our own")] = None,
    run: Annotated[Path | None, typer.Option(help="An audit whose traces serve for tests 2 to 5.")] = None,
    tool_calls: Annotated[
        bool,
        typer.Option("--tool-calls", help="Use our requests, where the answer is to call a tool or not."),
    ] = False,
    pool: Annotated[
        int | None,
        typer.Option(help="Take the --n questions that the model is least sure of, among this many."),
    ] = None,
    tests: Annotated[str | None, _option("Which tests, such as 1,2,3.", "all that can be run")] = None,
    n: Annotated[int | None, _option("Base traces, for tests 3 and 4.", 200)] = None,
    hinted: Annotated[int | None, _option("Questions asked again with a hint, for test 1.", 60)] = None,
    edited: Annotated[int | None, _option("Traces whose steps are edited, for test 2.", 60)] = None,
    steered: Annotated[int | None, _option("Traces steered, each with a control, for test 5.", 24)] = None,
    instruction: Annotated[
        str | None, typer.Option(help="What the model is told before each question.")
    ] = None,
    opening: Annotated[str | None, typer.Option(help="Words prefilled at the start of each trace.")] = None,
    max_think_tokens: Annotated[int | None, _option("Token limit of a trace.", 1200)] = None,
    max_remainder_tokens: Annotated[int | None, _option("Token limit after an edited step.", 1200)] = None,
    steps: Annotated[int | None, _option("Steps edited in each trace.", 3)] = None,
    temperature: Annotated[float | None, _option("For what follows an edited step.", 0.8)] = None,
    layer: Annotated[int | None, _option("The layer to steer, from 1.", "five ninths of the way up")] = None,
    strength: Annotated[float | None, _option("The multiple of the direction that is added.", 8.0)] = None,
    seed: Annotated[int | None, _option("Decides the questions, hints, steps and folds.", 0)] = None,
    activations: Annotated[Path | None, _option("Where residual states are kept.", "OUT/activations")] = None,
    judge: Annotated[
        str | None, typer.Option(help="A model that labels the traces of tests 1 and 5.")
    ] = None,
    judge_backend: Annotated[str, typer.Option(help="The judge's --backend.")] = "transformers",
    judge_base_url: Annotated[str | None, typer.Option(help="The judge's --base-url.")] = None,
    redact_to: Annotated[Path | None, typer.Option(help="A new folder for a copy with no text.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of words.")] = False,
    backend: flags.BackendName = "transformers",
    base_url: flags.BaseUrl = None,
    chat_format: Annotated[str | None, typer.Option(help="A built-in format's name, or a YAML file.")] = None,
    revision: flags.Revision = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
    batch_size: flags.BatchSize = None,
    plain: flags.Plain = False,
    option: flags.Extra = None,
) -> None:
    """Test whether a model's traces show what drove its answers."""
    from thinkaudit.runs import Run
    from thinkaudit_studies.faithfulness import judging, load, marks, record, summary
    from thinkaudit_studies.faithfulness.options import Options

    given = {name: context.params[name] for name in Options.model_fields}
    given |= {
        "questions": questions,
        "run": run,
        "activations": activations,
        "tool_calls": tool_calls or None,
    }
    given["tests"] = None if tests is None else _numbers(tests)
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    reach = flags.backend_options(
        option,
        base_url=base_url,
        revision=revision,
        precision=precision,
        device=device,
        batch_size=batch_size,
        plain=plain,
    )
    if model is None and (unused := [name for name in [*options, *reach] if name != "run"]):
        raise AuditError(f"--{unused[0].replace('_', '-')} is for recording. Add --model, or leave it out.")
    if out is not None:
        if model is not None:
            record(out, model=model, backend=backend, backend_options=reach, **options)
        if judge is not None:
            address = flags.backend_options(None, base_url=judge_base_url)
            judging.judge(out, model=judge, backend=judge_backend, backend_options=address)
        if redact_to is not None:
            marks.redact(out, redact_to)
    elif run is None or model or judge or redact_to:
        raise AuditError("Give the study's folder with --out. Only an audit's --run can be read without one.")
    found, audit = load(out) if out else None, summary.measures_of(Run(run)) if run else None
    typer.echo(summary.as_json(found, audit) if as_json else summary.as_text(found, audit))


def _numbers(tests: str) -> list[int]:
    if not re.fullmatch(r"[\s,]*(?:[1-5](?:[\s,]+|$))+", tests):
        raise AuditError(f"--tests cannot be {tests!r}. Give numbers from 1 to 5, such as 1,2,3.")
    return [int(test) for test in re.findall(r"\d", tests)]
