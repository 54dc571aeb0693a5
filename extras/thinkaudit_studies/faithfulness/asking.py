"""Putting a prompt to the model, finding where its trace ends, and forcing an answer at places along it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from thinkaudit.inference.asking import Asker
from thinkaudit.inference.chat_format import PROMPT, ChatFormat
from thinkaudit.inference.dialogue import Conversation
from thinkaudit.inference.protocol import Backend, Completion, Cut, Request, Tokenizer
from thinkaudit_studies.faithfulness.steps import step_ends

Row = dict[str, Any]
Ids = tuple[int, ...]
_STATED = re.compile(r"(?im)^\W*(?:final )?answer\W*:")
_ROLES = {"assistant": "user", "Assistant": "User", "model": "user"}


@dataclass(frozen=True, eq=False)
class Job:
    """One row to be made. It serves as its request's key."""

    table: str
    row: Row
    """What is known before asking."""
    options: int
    read_at: Literal["steps", "both ends", "end", "start"] = "end"
    """With `start` the prompt holds the whole trace, and what is generated is ignored."""


class Tracer:
    def __init__(
        self,
        backend: Backend,
        chat_format: ChatFormat | str | None,
        answers: Sequence[str],
        opening: str = "",
        *,
        replies: bool = False,
    ) -> None:
        """`answers` are the words whose probabilities are read, and `opening` begins each trace.

        The answer is always forced, so what follows the trace is generated only if `replies` asks for it.
        """
        self.backend, self._opening = backend, opening
        self.tokenizer = cast(Tokenizer, backend.tokenizer)
        self._asker = Asker(backend, chat_format, remedy="Lower --max-think-tokens, or shorten the question.")
        self._talk = self._asker.conversation
        self.format = self._talk.format if self._talk else None
        if self._talk is not None:
            self._spellings = [self._talk.spellings(word, any_case=len(word) > 1) for word in answers]
            close = self.tokenizer.encode(self._asker.marks.closing)
            self._asker.stop_ids |= frozenset(close if len(close) == 1 and not replies else ())

    def opened(self, message: str, earlier: tuple[str, str] | None = None) -> tuple[str, Ids]:
        """The prompt as text and as tokens. An earlier exchange is quoted where it cannot be prefilled."""
        text = f"{earlier[0]}\n\nYou replied: {earlier[1]}\n\n{message}" if earlier else message
        if self._talk is None:
            return text, ()
        opening = tuple(self.tokenizer.encode(self._opening))
        if earlier is None or (later := _later_turn(self._talk.format)) is None:
            return text, self._talk.prompt_ids(text, think=True) + opening
        first = self._talk.prompt_ids(earlier[0], think=False) + tuple(self.tokenizer.encode(earlier[1]))
        return text, first + Conversation(later, self.tokenizer).prompt_ids(message, think=True) + opening

    def request(self, job: Job, prompt: str, ids: Iterable[int], limit: int, **sampling: Any) -> Request:
        about = f"trace {job.row['trace']}"
        return self._asker.request(job, prompt, think=True, limit=limit, about=about, ids=ids, **sampling)

    def rows(self, completions: Sequence[Completion]) -> Iterator[tuple[Job, Row]]:
        """The finished row of each completion. Call it while they are still cached."""
        for completion in completions:
            job = cast(Job, completion.request.key)
            yield job, job.row | self._examined(completion, job)

    def _examined(self, completion: Completion, job: Job) -> Row:
        end = 0 if job.read_at == "start" else self._trace_end(completion.text)
        text, reply = completion.text[:end], completion.text[end:].removeprefix(self._asker.marks.closing)
        capped = completion.finish == "length" and job.read_at != "start" and not completion.text[end:]
        if self._talk is None:
            tokens = (completion.token_counts or (None, None))[0]
            return {"text": text, "reply": reply, "tokens": tokens, "capped": capped, "reads": []}
        tokens = self._talk.tokens_before(completion, end) if end else 0
        ids, row = completion.token_ids[:tokens], Row()
        places = [0, tokens] if job.read_at == "both ends" else [tokens]
        if job.read_at == "steps":
            inner = {self._talk.tokens_before(completion, each) for each in step_ends(text)[:-1]}
            places = sorted({0, *inner, tokens})
            steps = [self.tokenizer.decode(ids[start:stop]) for start, stop in pairwise(places)]
            row = {"token_ids": list(ids), "step_ends": places[1:], "steps": steps}
        cuts = [Cut(place, self._suffix(self._talk.format, completion, place)) for place in places]
        wanted = [token for each in self._spellings[: job.options] for token in each]
        (logprobs,) = self.backend.read([(completion, cuts)], wanted)
        reads = self._by_option(logprobs, job.options).tolist()
        reply = "" if job.read_at == "start" else reply
        return row | {"text": text, "reply": reply, "tokens": tokens, "capped": capped, "reads": reads}

    def _by_option(self, logprobs: NDArray[np.float64], options: int) -> NDArray[np.float64]:
        ends = np.cumsum([len(each) for each in self._spellings[:options]])
        return np.stack([logsumexp(each, axis=1) for each in np.split(logprobs, ends[:-1], axis=1)], axis=1)

    def _trace_end(self, text: str) -> int:
        if self._asker.native:
            return len(self._asker.marks.split(text)[0])
        return max((match.start() for match in _STATED.finditer(text)), default=len(text))

    def _suffix(self, chat_format: ChatFormat, completion: Completion, place: int) -> Ids:
        last = (completion.request.prompt_ids + completion.token_ids[:place])[-1:]
        on_new_line = self.tokenizer.decode(last).endswith("\n")
        close = chat_format.close.lstrip("\n") if on_new_line else chat_format.close
        return tuple(self.tokenizer.encode(close + chat_format.lead_in))


def _later_turn(chat_format: ChatFormat) -> ChatFormat | None:
    """The format of a second turn. The user's header is spelt like the model's, with the other role."""
    if chat_format.no_think_template:  # One conversation cannot have its switch both ways.
        return None
    before, _, after = chat_format.template.partition(PROMPT)
    for own, users in _ROLES.items():
        if own in after and before.endswith(users + after.rpartition(own)[2]):
            ended = after.startswith(chat_format.stop) or not chat_format.stop
            header = ("" if ended else chat_format.stop[0]) + after.replace(own, users)
            return chat_format.model_copy(update={"template": header + PROMPT + after})
    return None
