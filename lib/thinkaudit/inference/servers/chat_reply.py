"""From the many shapes of a chat reply to the one text that the parser reads."""

from typing import Any, Literal

from thinkaudit.inference.chat_format import THINK_CLOSE, THINK_OPEN
from thinkaudit.inference.protocol import Completion, Request
from thinkaudit.inference.servers.connection import TransientError

_FINISHES: dict[str, Literal["stop", "length", "refusal"]] = {
    "stop": "stop",
    "eos": "stop",
    "length": "length",
    "content_filter": "refusal",
}


def completion_from(reply: Any, request: Request, *, native: bool, separates_trace: bool) -> Completion:
    """Reasoning that ended is followed by the closing tag; reasoning that did not keeps its opening tag."""
    (choice,) = reply["choices"]
    if choice.get("error") or choice["finish_reason"] not in _FINISHES:
        raise TransientError(f"the reply ended with {choice.get('error') or choice['finish_reason']!r}")
    message, usage = choice["message"], reply.get("usage") or {}
    finish = "refusal" if message.get("refusal") else _FINISHES[choice["finish_reason"]]
    content = _plain(message.get("refusal") or message.get("content"))
    trace = _plain(message.get("reasoning") or message.get("reasoning_content") or message.get("thinking"))
    total = usage.get("completion_tokens")
    counted = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")

    inline, closed, after = content.partition(THINK_CLOSE)
    tagged = bool(closed) or content.lstrip().startswith(THINK_OPEN)
    if tagged:
        trace, content = trace + inline.lstrip().removeprefix(THINK_OPEN), after
    # A trace that quotes the tag must not end there.
    trace = trace.replace(THINK_CLOSE, r"<\/think>")
    reasoned = bool(trace.strip() or counted or message.get("reasoning_details") or (tagged and not closed))

    if reasoned and (closed or content.strip()):
        # A count is the only other sign of a withheld trace, and not every service gives one.
        shown = trace if trace.strip() or counted else "[withheld]"
        text, thought = shown + THINK_CLOSE + content, counted or None
    elif reasoned:
        text, thought = THINK_OPEN + trace, counted or total
    elif not request.think:
        text, thought = content, 0
    elif native and (closed or (content.strip() and separates_trace) or _lone_word(content, finish)):
        text, thought = THINK_CLOSE + content, 0
    else:
        # Reasoning that was asked for, or else perhaps a trace whose opening tag lay in the prompt.
        text, thought = content, None
    return Completion(request, text, finish, token_counts=(thought, total))


def _lone_word(content: str, finish: str) -> bool:
    return finish == "stop" and len(content.split()) == 1


def _plain(field: Any) -> str:
    """A field of a message is text, null, or a list of parts."""
    if isinstance(field, list):
        return "".join(part["text"] for part in field if part["type"] == "text")
    return "" + (field or "")
