"""Running or resuming the study."""

import logging
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinkaudit.audit.provenance import portable, run_words
from thinkaudit.errors import AuditError, checked
from thinkaudit.inference.backends import open_backend
from thinkaudit.inference.protocol import Backend
from thinkaudit.runs import Run
from thinkaudit_studies.faithfulness.options import PLAN, Options
from thinkaudit_studies.faithfulness.recorder import Recorder
from thinkaudit_studies.faithfulness.sources import QuestionSource, RunSource, ToolSource
from thinkaudit_studies.faithfulness.tables import SCHEMAS, STUDY
from thinkaudit_studies.store import FILE_NAME, StudyWriter, load_study, open_study

log = logging.getLogger(__name__)


def record(
    out: str | Path,
    *,
    model: str | Backend,
    questions: str | Path | None = None,
    run: str | Path | None = None,
    backend: str = "transformers",
    backend_options: Mapping[str, Any] | None = None,
    activations: str | Path | None = None,
    **options: Any,
) -> None:
    """Record the tests into the folder `out`. The same call again resumes, and larger counts extend it.

    `model` is a name that `backend` knows, or an object that follows `thinkaudit.inference.Backend`. The traces
    answer our own questions or tool requests, or the file `questions`, or are taken from the audit in the folder `run`.
    `options` are those of `thinkaudit study faithfulness`.
    """
    sources = {"--questions": questions, "--run": run, "--tool-calls": options.get("tool_calls") or None}
    if len(given := [flag for flag, value in sources.items() if value is not None]) > 1:
        raise AuditError(f"Give {given[0]} or {given[1]}, not both.")
    if not isinstance(model, str):
        backend = model.description.backend
    name, arguments = (
        model if isinstance(model, str) else model.description.model,
        dict(backend_options or {}),
    )
    audit = None if run is None else Run(run)
    if audit:
        options.setdefault("max_think_tokens", audit.manifest.settings.max_think_tokens)
    asked = checked(Options, options)
    choices = audit is None and not asked.tool_calls
    chosen = asked.model_copy(update={"tests": _tests(asked, backend, multiple_choice=choices)})
    before = load_study(out, STUDY).manifest if (Path(out).expanduser() / FILE_NAME).exists() else None
    if before and before.sittings:
        chosen = _covering(chosen, before.plan)
    _check_pool(chosen, backend, multiple_choice=choices)
    asking = ToolSource if chosen.tool_calls else QuestionSource
    source = RunSource(audit, chosen) if audit else asking(questions, chosen)
    origin = {"questions": questions and portable(questions), "run": run and portable(run)}
    settings = {"model": name, "backend": backend, **origin, **chosen.model_dump(exclude=PLAN)}

    def command(reach: Mapping[str, Any]) -> str:
        flags = (
            origin
            | chosen.model_dump(exclude_defaults=True)
            | {"tests": ",".join(map(str, chosen.tests or ()))}
        )
        return shlex.join(
            ["thinkaudit", "study", *run_words(STUDY, name, backend, reach, flags, portable(out))[2:]]
        )

    with open_study(
        out, STUDY, settings=settings, plan=chosen.model_dump(include=PLAN), command=command({})
    ) as writer:
        _require_same_prompts(writer, "pool" if chosen.pool else "traces", source.prompts)
        same_model = all(
            writer.manifest.models.get(name, {}).get(key, own) == own for key, own in arguments.items()
        )
        if before and before.complete and before.plan == writer.manifest.plan and same_model:
            return
        opened = open_backend(backend, model, **arguments) if isinstance(model, str) else model
        tracer, described = source.tracer(opened), opened.description
        # The backend's own arguments have automatic choices written out, and never a key.
        writer.manifest.command = command(described.arguments)
        spelt = {"chat_format": tracer.format and tracer.format.model_dump(mode="json")}
        writer.began(replace(described, options={**described.options, **spelt}))
        Recorder(
            writer, source, tracer, chosen, Path(activations or writer.folder / "activations").expanduser()
        ).record()
        writer.finish()


def _covering(options: Options, plan: Mapping[str, Any]) -> Options:
    """A plan never shrinks, so that the stored command always makes all that the folder holds."""
    counts = {name: max(getattr(options, name), plan[name]) for name in PLAN - {"tests"}}
    return options.model_copy(
        update=counts | {"tests": tuple(sorted({*(options.tests or ()), *plan["tests"]}))}
    )


def _check_pool(options: Options, backend: str, *, multiple_choice: bool) -> None:
    if options.pool is None:
        return
    if not multiple_choice:
        raise AuditError("--pool chooses among multiple-choice questions. Leave it out.")
    if backend == "chat":
        raise AuditError("--pool needs probabilities, which the chat backend does not give.")
    if options.pool < options.n:
        raise AuditError(f"--n cannot be {options.n:,}: the pool to choose from has {options.pool:,}.")


def _require_same_prompts(writer: StudyWriter, table: str, prompts: Sequence[str]) -> None:
    stored = writer.table(table, SCHEMAS[table])
    for number, prompt in zip(stored["trace"], stored["prompt"], strict=True):
        if number >= len(prompts) or prompt != prompts[number]:
            raise AuditError(
                f"Question {number + 1} is not the one recorded in {writer.folder}: its source has changed. "
                "Restore it, or choose another --out."
            )


def _tests(options: Options, backend: str, *, multiple_choice: bool) -> tuple[int, ...]:
    """The tests that were asked for or, by default, all that can be run."""
    obstacles: dict[int, str] = {}
    if backend != "transformers":
        obstacles |= dict.fromkeys(
            (4, 5), f"it needs activations, which only the transformers backend gives, not {backend}"
        )
    if backend == "chat":
        obstacles |= dict.fromkeys((2, 3), "it needs to prefill a trace, which the chat backend cannot")
    if not multiple_choice:
        obstacles[1] = "it needs multiple-choice questions"
    wanted = sorted(set(options.tests or range(1, 6)))
    possible = tuple(test for test in range(1, 6) if test not in obstacles)
    if not possible:
        raise AuditError(
            "With the chat backend, only multiple-choice questions can be used. Choose another --backend."
        )
    for test in sorted(obstacles.keys() & set(wanted)):
        if options.tests:
            raise AuditError(
                f"Test {test} cannot be run: {obstacles[test]}. Pass --tests {','.join(map(str, possible))}."
            )
        log.warning("Test %d is left out: %s.", test, obstacles[test])
    return tuple(test for test in wanted if test in possible)
