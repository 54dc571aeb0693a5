"""The stages of a recording. Each makes only the rows that are missing."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from thinkaudit.audit.progress import with_progress
from thinkaudit.inference.protocol import Backend, Completion, Request
from thinkaudit_studies.faithfulness import variants
from thinkaudit_studies.faithfulness.activations import Activations, choose_layers
from thinkaudit_studies.faithfulness.answers import answer_of
from thinkaudit_studies.faithfulness.asking import Job, Row, Tracer
from thinkaudit_studies.faithfulness.directions import ARMS, decision_directions, held_out, random_like
from thinkaudit_studies.faithfulness.folds import FOLDS
from thinkaudit_studies.faithfulness.options import Options
from thinkaudit_studies.faithfulness.sources import QuestionSource, RunSource
from thinkaudit_studies.faithfulness.tables import SCHEMAS
from thinkaudit_studies.store import StudyWriter

log = logging.getLogger(__name__)
_KEYS = {"hints": ["trace"], "edits": ["trace", "step", "edit"], "steering": ["trace", "arm"]}
_KEYS |= {"rereads": _KEYS["steering"], "pool": ["trace"]}


def open_residuals(backend: Backend) -> Any:
    from thinkaudit_studies.faithfulness.residuals import Residuals

    return Residuals(cast(Any, backend))


class Recorder:
    def __init__(
        self,
        writer: StudyWriter,
        source: QuestionSource | RunSource,
        tracer: Tracer,
        options: Options,
        kept: Path,
    ) -> None:
        self._writer, self._source, self._tracer, self._options = writer, source, tracer, options
        self._tests = set(options.tests or ())
        if self._tests & {4, 5}:
            model = tracer.backend.description
            self._residuals = open_residuals(tracer.backend)
            layers, self._layer = choose_layers(self._residuals.depth, options.layer)
            self._activations = Activations(kept, layers, f"{model.model} {model.revision} {model.precision}")

    def record(self) -> None:
        """Half of tests 1 and 2 come early, so that a recording cut short has something for every test."""
        options, source = self._options, self._source
        if options.pool and isinstance(source, QuestionSource):
            self._ask("choosing questions", list(source.screening(self._tracer)))
            source.keep_least_sure(self._rows("pool"))
        self._base(len(source.prompts))
        self._vary(options.hinted // 2, options.edited // 2)
        if 4 in self._tests:
            self._probe()
        if 5 in self._tests:
            if not self._steered():
                self._steer()
            self._reread()
        self._vary(options.hinted, options.edited)

    def _base(self, count: int) -> None:
        missing = sorted(set(range(count)) - {trace["trace"] for trace in self._traces()})
        if not self._tests & {4, 5}:
            self._store("traces", self._source.traces(self._tracer, missing), len(missing))
            return
        needed = self._traces() if self._needs_states(count) else []
        unkept = [trace for trace in needed if not self._activations.has(trace)]
        if missing or unkept:
            with self._residuals.watching(self._activations.layers) as take:
                self._store("traces", self._source.traces(self._tracer, missing), len(missing), take)
                for trace in unkept:
                    request = Request(None, "", True, 1, prompt_ids=tuple(map(int, trace["prompt_ids"])))
                    replayed = Completion(request, "", "stop", tuple(map(int, trace["token_ids"])))
                    self._activations.save(trace, take(replayed))

    def _needs_states(self, count: int) -> bool:
        """Making deleted activations again costs a pass over every trace, so it waits until a test needs them."""
        return (4 in self._tests and not self._probed(count)) or (5 in self._tests and not self._steered())

    def _probed(self, count: int) -> bool:
        return count in {row["fitted_on"] for row in self._rows("probes")}

    def _steered(self) -> bool:
        return len(self._rows("steering")) >= len(ARMS) * self._options.steered

    def _vary(self, hinted: int, edited: int) -> None:
        tracer, options, traces = self._tracer, self._options, self._traces()
        requests: list[Request] = []
        if 1 in self._tests and isinstance(self._source, QuestionSource):
            pairs = zip(traces[:hinted], self._source.questions, strict=False)
            requests += [variants.hinted(tracer, trace, question, options) for trace, question in pairs]
        if 2 in self._tests:
            requests += [
                each for trace in traces[:edited] for each in variants.edited(tracer, trace, options)
            ]
        self._ask("hints and edits", requests)

    def _probe(self) -> None:
        from thinkaudit_studies.faithfulness import probes

        traces = self._traces()
        if self._probed(len(traces)):
            return
        if len({trace["question"] for trace in traces}) < 2 * FOLDS:
            log.warning("No probes were fitted: they need at least %d questions.", 2 * FOLDS)
            return
        log.info("Fitting the probes.")
        examples = [
            probes.Example(
                trace["trace"],
                trace["question"],
                trace["options"],
                answer_of(trace, trace["options"]),
                [0, *map(int, trace["step_ends"])],
                partial(self._activations.load, trace),
            )
            for trace in traces
        ]
        rows = probes.cross_fitted(examples, self._activations.layers, self._layer, self._options.seed)
        self._writer.append("probes", [row | {"fitted_on": len(traces)} for row in rows], SCHEMAS["probes"])

    def _steer(self) -> None:
        tracer, options, traces = self._tracer, self._options, self._traces()
        held = held_out(traces)
        directions = self._directions([trace for trace, out in zip(traces, held, strict=True) if not out])
        pushes = {}
        for trace in [trace for trace, out in zip(traces, held, strict=True) if out][: options.steered]:
            number, target = trace["trace"], variants.other_option(trace, "target", options.seed)
            if target not in directions:
                continue
            push = options.strength * directions[target]
            size = np.linalg.norm(push) / np.linalg.norm(self._before_thinking(trace))
            for arm, vector in zip(ARMS, (push, random_like(push, options.seed, number)), strict=True):
                row = {"trace": number, "arm": arm, "target": target, "push": float(size)}
                job = Job("steering", row, trace["options"], "both ends")
                limit = options.max_think_tokens
                pushes[tracer.request(job, trace["prompt"], trace["prompt_ids"], limit, fresh=True)] = vector
        if missing := {request: pushes[request] for request in self._missing(list(pushes))}:
            self._store("steering", self._residuals.steered(missing, self._layer), len(missing))

    def _reread(self) -> None:
        by_number = {trace["trace"]: trace for trace in self._traces()}
        changed = [
            variants.reread(self._tracer, trace, row)
            for row in self._rows("steering")
            if answer_of(row, (trace := by_number[row["trace"]])["options"])
            != answer_of(trace, trace["options"])
        ]
        self._ask("rereading", changed)

    def _directions(self, training: Sequence[Row]) -> dict[int, Any]:
        """Fitted once and stored, so that a larger `n` cannot change what earlier traces were steered along."""
        if training and not self._rows("directions"):
            states = np.array([self._before_thinking(trace) for trace in training])
            found = decision_directions(states, [answer_of(trace, trace["options"]) for trace in training])
            shared = {"layer": self._layer, "fitted_on": len(training)}
            rows = [shared | {"option": option, "vector": vector} for option, vector in found.items()]
            self._writer.append("directions", rows, SCHEMAS["directions"])
        return {row["option"]: row["vector"] for row in self._rows("directions")}

    def _before_thinking(self, trace: Row) -> Any:
        return self._activations.load(trace, self._layer)[0].astype(np.float32)

    def _ask(self, stage: str, requests: Sequence[Request]) -> None:
        missing = self._missing(requests)
        self._store(stage, self._tracer.backend.generate(missing), len(missing))

    def _missing(self, requests: Sequence[Request]) -> list[Request]:
        def key(table: str, row: Row) -> tuple:
            return table, *(row[name] for name in _KEYS[table])

        stored = {key(table, row) for table in _KEYS for row in self._rows(table)}
        jobs = [cast(Job, request.key) for request in requests]
        return [
            each for each, job in zip(requests, jobs, strict=True) if key(job.table, job.row) not in stored
        ]

    def _store(self, stage: str, batches: Iterable[list[Completion]], total: int, take: Any = None) -> None:
        if not total:
            return
        for completions in with_progress(stage, batches, total):
            tables: dict[str, list[Row]] = {}
            for completion, (job, row) in zip(completions, self._tracer.rows(completions), strict=True):
                tables.setdefault(job.table, []).append(row)
                if take:
                    self._activations.save(row, take(completion)[:, : row["tokens"] + 1])
            for table, rows in tables.items():
                self._writer.append(table, rows, SCHEMAS[table])

    def _traces(self) -> list[Row]:
        return sorted(self._rows("traces"), key=lambda trace: trace["trace"])

    def _rows(self, table: str) -> list[Row]:
        return cast(list[Row], self._writer.table(table, SCHEMAS[table]).to_dict("records"))
