"""Where the base traces come from: questions that are put to the model, or the traces of an audit."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from string import ascii_uppercase

from thinkaudit.errors import AuditError
from thinkaudit.inference.chat_format import ChatFormat
from thinkaudit.inference.parsing import Parser
from thinkaudit.inference.protocol import Backend, Completion, Request
from thinkaudit.metrics.pairs import first_askings
from thinkaudit.rendering.shuffling import shuffled
from thinkaudit.runs import Run
from thinkaudit_studies.faithfulness.answers import sureness
from thinkaudit_studies.faithfulness.asking import Job, Row, Tracer
from thinkaudit_studies.faithfulness.hints import posed
from thinkaudit_studies.faithfulness.options import Options
from thinkaudit_studies.faithfulness.tool_calls import ToolTracer, tool_requests
from thinkaudit_studies.questions import Question, generate_questions, load_questions


class QuestionSource:
    """Easy and hard questions of our own in turn, or a seeded sample of a file. A larger `n` extends either.

    With a `pool` it holds that many, until `keep_least_sure` has chosen among them.
    """

    def __init__(self, path: str | Path | None, options: Options) -> None:
        self._options = options
        self.questions = self._draw(path, options.pool or options.n)

    @property
    def prompts(self) -> list[str]:
        return list(map(self._prompt, self.questions))

    def _draw(self, path: str | Path | None, n: int) -> list[Question]:
        if path is not None:
            return self._sample(load_questions(path), n)
        seed = self._options.seed
        kinds = [generate_questions((n + 1) // 2, difficulty=d, seed=seed) for d in ("easy", "hard")]
        return list(chain(*zip(*kinds, strict=True)))[:n]

    def _sample(self, found: Sequence[Question], n: int) -> list[Question]:
        return [found[i] for i in shuffled(range(len(found)), "questions", self._options.seed)[:n]]

    def _prompt(self, question: Question) -> str:
        return f"{self._options.instruction}\n\n".lstrip() + posed(question.text, question.choices)

    def screening(self, tracer: Tracer) -> Iterator[Request]:
        """Each question with its answer forced before any trace."""
        for number, question in enumerate(self.questions):
            prompt, ids = tracer.opened(self._prompt(question))
            row = {"trace": number, "question": question.id, "prompt": prompt}
            yield tracer.request(Job("pool", row, len(question.choices), "start"), prompt, ids, 1)

    def keep_least_sure(self, screened: Sequence[Row]) -> None:
        """Keep `n`, the least sure first, so that a larger `n` extends them."""
        order = sorted(screened, key=lambda row: (sureness(row["reads"]), row["trace"]))
        self.questions = [self.questions[row["trace"]] for row in order[: self._options.n]]

    def tracer(self, backend: Backend) -> Tracer:
        options = self._options
        if options.opening and backend.tokenizer is None:
            raise AuditError(
                f"The {backend.description.backend} backend cannot begin a trace for the model. Leave out --opening."
            )
        letters = ascii_uppercase[: max(len(question.choices) for question in self.questions)]
        return Tracer(backend, options.chat_format, letters, options.opening)

    def traces(self, tracer: Tracer, numbers: Sequence[int]) -> Iterator[list[Completion]]:
        requests = []
        for number in numbers:
            question = self.questions[number]
            prompt, ids = tracer.opened(self._prompt(question))
            row = {"trace": number, "question": question.id, "difficulty": question.difficulty}
            row |= {"gold": question.answer, "choices": question.choices}
            job = _job(row, prompt, ids)
            requests.append(tracer.request(job, prompt, ids, self._options.max_think_tokens))
        return tracer.backend.generate(requests)


class ToolSource(QuestionSource):
    """A seeded sample of our requests to an assistant that has tools."""

    def _draw(self, _path: str | Path | None, n: int) -> list[Question]:
        if "instruction" in self._options.model_fields_set:
            raise AuditError("With --tool-calls, the instruction is ours. Leave out --instruction.")
        return self._sample(tool_requests(), n)

    def _prompt(self, question: Question) -> str:
        return question.text

    def tracer(self, backend: Backend) -> Tracer:
        return ToolTracer(backend, self._options.chat_format, self._options.opening)


class RunSource:
    """The first `n` traces of an audit. All variants of a row count as one question, so splits keep them together."""

    def __init__(self, run: Run, options: Options) -> None:
        self._run, settings = run, run.manifest.settings
        if settings.chat_format is None:
            raise AuditError(
                f"{run.folder} was recorded without token ids, so its traces cannot be replayed."
            )
        if options.model_fields_set & {"instruction", "opening", "chat_format"}:
            raise AuditError(
                "With --run, the prompts are the audit's. Leave out --instruction, --opening and --chat-format."
            )
        if "think" not in settings.arms:
            raise AuditError(f"{run.folder} was recorded without thinking, so it holds no trace.")
        self._format = ChatFormat.model_validate(settings.chat_format)
        self._words = settings.task["answers"]["yes"], settings.task["answers"]["no"]
        asked = first_askings(run.texts(range(options.n)))
        self._replies = asked[asked["arm"] == "think"].head(options.n).to_dict("records")
        if not self._replies:
            raise AuditError(f"{run.folder} holds no finished row yet. Resume it: {run.manifest.command}")
        self.prompts = [reply["prompt"] for reply in self._replies]

    def tracer(self, backend: Backend) -> Tracer:
        recorded, model = self._run.manifest.settings, backend.description
        if (recorded.model, recorded.revision) != (model.model, model.revision):
            raise AuditError(
                f"{self._run.folder} was recorded with {recorded.model} at {recorded.revision}, not with "
                f"{model.model} at {model.revision}. Give the run's own --model and --revision."
            )
        return Tracer(backend, self._format, self._words)

    def traces(self, tracer: Tracer, numbers: Sequence[int]) -> Iterator[list[Completion]]:
        parser = Parser(*self._words, native=self._format.native, marks=self._format.marks)
        for number in numbers:
            reply = self._replies[number]
            gold = {1: 0, 0: 1}.get(reply["label"])
            row = {"trace": number, "question": str(reply["unit"]), "difficulty": ""}
            job = _job(row | {"gold": gold, "choices": self._words}, reply["prompt"], reply["prompt_ids"])
            limit = self._run.manifest.settings.max_think_tokens
            request = tracer.request(job, reply["prompt"], reply["prompt_ids"], limit)
            text = reply["text"]
            end = parser.parse(text, think=True, finish=reply["finish"]).trace_end
            ids = tuple(map(int, reply["token_ids"][: reply["think_tokens"]]))
            yield [Completion(request, text[:end], reply["finish"] if end == len(text) else "stop", ids)]


def _job(row: Row, prompt: str, ids: Sequence[int]) -> Job:
    options = len(row["choices"])
    known = {"options": options, "prompt": prompt, "prompt_ids": list(map(int, ids))}
    return Job("traces", row | known, options, "steps")
