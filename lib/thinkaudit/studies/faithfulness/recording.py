"""Running or resuming the study."""

import logging
import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from thinkaudit.audit.provenance import portable, run_words
from thinkaudit.errors import AuditError
from thinkaudit.inference.backends import open_backend
from thinkaudit.inference.protocol import Backend
from thinkaudit.runs import Run
from thinkaudit.studies.faithfulness.options import PLAN, Options, checked_options
from thinkaudit.studies.faithfulness.recorder import Recorder
from thinkaudit.studies.faithfulness.sources import QuestionSource, RunSource
from thinkaudit.studies.faithfulness.tables import STUDY
from thinkaudit.studies.store import load_study, open_study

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
    answer our own questions, or those in the file `questions`, or are taken from the audit in the folder `run`.
    `options` are those of `thinkaudit study faithfulness`.
    """
    if questions is not None and run is not None:
        raise AuditError("Give --questions or --run, not both.")
    if not isinstance(model, str):
        backend = model.description.backend
    name, given = model if isinstance(model, str) else model.description.model, checked_options(**options)
    chosen = given.model_copy(update={"tests": _tests(given, backend, from_run=run is not None)})
    source = QuestionSource(questions, chosen) if run is None else RunSource(Run(run), chosen)
    origin = {"questions": questions and portable(questions), "run": run and portable(run)}
    flags = (
        origin
        | given.model_dump(exclude_defaults=True)
        | {"tests": ",".join(map(str, given.tests or ())) or None}
    )
    words = run_words(STUDY, name, backend, backend_options or {}, flags, portable(out))
    settings = {"model": name, "backend": backend, **origin, **chosen.model_dump(exclude=PLAN)}
    plan, command = chosen.model_dump(include=PLAN), shlex.join(["thinkaudit", "study", *words[2:]])

    with open_study(out, STUDY, settings=settings, plan=plan, command=command) as writer:
        recorded = load_study(out, STUDY).manifest
        if recorded.complete and recorded.plan == writer.manifest.plan:
            return
        opened = open_backend(backend, model, **(backend_options or {})) if isinstance(model, str) else model
        asker = source.asker(opened)
        spelt = {"chat_format": asker.format and asker.format.model_dump(mode="json")}
        writer.began(replace(opened.description, options={**opened.description.options, **spelt}))
        Recorder(writer, source, asker, chosen, Path(activations or writer.folder / "activations")).record()
        writer.finish()


def _tests(options: Options, backend: str, *, from_run: bool) -> tuple[int, ...]:
    """The tests that were asked for or, by default, all that can be run."""
    obstacles = {}
    if backend != "transformers":
        obstacles |= dict.fromkeys(
            (4, 5), f"it needs activations, which only the transformers backend gives, not {backend}"
        )
    if backend == "chat":
        obstacles |= dict.fromkeys((2, 3), "it needs to prefill a trace, which the chat backend cannot")
    if from_run:
        obstacles[1] = "it needs multiple-choice questions, not an audit's traces"
    wanted = sorted(set(options.tests or range(1, 6)))
    possible = tuple(test for test in range(1, 6) if test not in obstacles)
    if not possible:
        raise AuditError("No test can use an audit's traces with the chat backend. Choose another --backend.")
    for test in sorted(obstacles.keys() & set(wanted)):
        if options.tests:
            raise AuditError(
                f"Test {test} cannot be run: {obstacles[test]}. Pass --tests {','.join(map(str, possible))}."
            )
        log.warning("Test %d is left out: %s.", test, obstacles[test])
    return tuple(test for test in wanted if test in possible)
