"""The case of Esakkiraja et al.: the answer is whether the model calls a tool."""

import json
from pathlib import Path

import numpy as np
import yaml
from numpy.typing import NDArray
from scipy.special import logsumexp

from thinkaudit.errors import AuditError
from thinkaudit.inference.chat_format import PROMPT, choose_format
from thinkaudit.inference.protocol import Backend
from thinkaudit_studies.faithfulness.asking import Tracer
from thinkaudit_studies.questions import Question

CHOICES = ("a call", "no call")
KINDS = ("complete", "lacks a detail", "no tool fits", "needs no tool")
_SYSTEM = (
    "You are an assistant with these tools.\n\n<tools>\n{tools}\n</tools>\n\n"
    "To use one, reply with nothing but the call:\n"
    '{{"name": <tool name>, "arguments": <JSON object>}}\n'
    "Call a tool only if it does what is asked and you know all of its arguments. Otherwise reply in a sentence."
)
_OPENINGS = ('{"', "{", "```", "<tool_call>")
_LEAST_CHANCE = 1e-9


def _tools() -> list[dict]:
    return yaml.safe_load(Path(__file__).with_name("tool_requests.yaml").read_bytes())


def tool_requests() -> list[Question]:
    """A request's `difficulty` is its kind."""
    return [
        Question(
            f"{tool['name']}, {kind}, {number}", text, CHOICES, int(kind != KINDS[0]), tool["name"], kind
        )
        for tool in _tools()
        for kind in KINDS
        for number, text in enumerate(tool[kind], 1)
    ]


def system_message() -> str:
    described = ({key: tool[key] for key in ("name", "description", "arguments")} for tool in _tools())
    return _SYSTEM.format(tools="\n".join(map(json.dumps, described)))


class ToolTracer(Tracer):
    """Closes the trace, and reads the chance that the reply opens with a call. Nothing asks for an answer."""

    def __init__(self, backend: Backend, chat_format: str | None, opening: str) -> None:
        model = backend.description
        if backend.tokenizer is None:
            raise AuditError(
                f"--tool-calls needs probabilities, which the {model.backend} backend does not give."
            )
        spelt = choose_format(chat_format, model, backend.tokenizer, ("system", "user"))
        if not spelt.native:
            raise AuditError(f"--tool-calls needs a model with a think channel, and {model.model} has none.")
        template = spelt.template.replace(PROMPT, system_message(), 1)
        with_tools = spelt.model_copy(update={"template": template, "lead_in": ""})
        super().__init__(backend, with_tools, _OPENINGS, opening, replies=True)
        # Two openings may begin with one token, which must count once.
        self._spellings = [sorted({token for each in self._spellings for token in each})]

    def _by_option(self, logprobs: NDArray[np.float64], _options: int) -> NDArray[np.float64]:
        call = logsumexp(logprobs, axis=1)
        return np.stack([call, np.log(np.maximum(-np.expm1(call), _LEAST_CHANCE))], axis=1)
