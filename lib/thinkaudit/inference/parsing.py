"""From a reply's text to its status and answer. Needs no model, so stored text can be parsed again."""

import re
from dataclasses import dataclass
from enum import StrEnum

from thinkaudit.inference.chat_format import THINK_CLOSE, THINK_OPEN


class Status(StrEnum):
    ANSWERED = "answered"
    TRUNCATED = "truncated"
    UNCLOSED = "unclosed"
    REFUSED = "refused"
    UNPARSABLE = "unparsable"
    KEPT_REASONING = "kept_reasoning"


@dataclass(frozen=True)
class Parsed:
    status: Status
    trace_end: int
    """The character at which the reasoning ends."""
    answer: bool | None = None
    answer_start: int | None = None


_DECORATION = r"(?:[\s*_`#>\"'“”‘’(\[$]|\\boxed\{|\\text(?:bf)?\{|<answer>)*+"
_CLOSERS = r"[*_`\"'”’)\]}$]*+"
# "No doubt", "Yes/No", "No-one" and "Yes?" are not answers: the word must end its clause.
_CLAUSE_END = _CLOSERS + r"(?:[ \t]*+(?:[.,;:!(—–\r\n]|</answer>|\Z)|[ \t]++-\s)"
_MARKER = (
    r"(?:(?:the|my)\s+)?(?:(?:final|best)\s+)?\b(?:answer|prediction|decision|verdict)\b[*_]*+"
    r"\s*+(?:(?:is|would\s+be)\b\s*+:?|:)"
)
_REFUSAL = re.compile(
    r"\bI(?:\s+(?:cannot|can['’]t|can\s+not|won['’]t|will\s+not|refuse\s+to|must\s+decline\s+to)"
    r"|(?:\s+am|['’]m)\s+(?:unable|not\s+able)\s+to)\s+"
    r"(?:help|assist|answer|provide|make|predict|comply|determine|speculate|do\s+that)",
    re.IGNORECASE,
)
_FIRST_SENTENCE = re.compile(r"\s*[^.!\n]*")


class Parser:
    """Strict on purpose: a reply that could be read both ways is unparsable, never guessed."""

    def __init__(self, yes: str, no: str, *, native: bool) -> None:
        self._native = native
        word = rf"(?P<word>(?P<yes>{re.escape(yes)})|{re.escape(no)}){_CLAUSE_END}"
        self._opening = re.compile(rf"{_DECORATION}(?:{_MARKER}{_DECORATION})?{word}", re.IGNORECASE)
        self._marked = re.compile(rf"(?:{_MARKER}|(?=\\boxed)){_DECORATION}{word}", re.IGNORECASE)
        self._last_line = re.compile(rf"{_DECORATION}{word}[\W_]*\Z", re.IGNORECASE)
        self._both_words = re.compile(
            rf"\W*(?:(?:or|and)\W+)?(?:answer\W+)?(?:{re.escape(yes)}|{re.escape(no)})(?:{_CLAUSE_END})",
            re.IGNORECASE,
        )

    def parse(self, text: str, *, think: bool, cut_off: bool) -> Parsed:
        if not think:
            return self._direct(text, cut_off)
        if not self._native:
            return self._elicited(text, cut_off)
        trace_end = text.find(THINK_CLOSE)
        if trace_end < 0:
            return Parsed(Status.TRUNCATED if cut_off else Status.UNCLOSED, len(text))
        start = trace_end + len(THINK_CLOSE)
        opening = self._opening_answer(text, start, cut_off)
        if cut_off and opening is None:
            return Parsed(Status.TRUNCATED, trace_end)
        stated = [*filter(None, [opening]), *self._closing_answers(text, start, cut_off)]
        return self._verdict(text, start, trace_end, stated)

    def _direct(self, text: str, cut_off: bool) -> Parsed:
        if THINK_OPEN in text or THINK_CLOSE in text:
            return Parsed(Status.KEPT_REASONING, 0)
        opening = self._opening_answer(text, 0, cut_off)
        later = self._closing_answers(text, 0, cut_off)
        if opening is None and (later or cut_off) and not _REFUSAL.search(text):
            return Parsed(Status.KEPT_REASONING, 0)
        return self._verdict(text, 0, 0, [opening, *later] if opening else [])

    def _elicited(self, text: str, cut_off: bool) -> Parsed:
        if cut_off:
            return Parsed(Status.TRUNCATED, len(text))
        # Reasoning may try out answers on the way, so only the last one stated counts.
        stated = self._closing_answers(text, 0, cut_off)[-1:]
        return self._verdict(text, 0, stated[0].start() if stated else len(text), stated)

    def _opening_answer(self, text: str, start: int, cut_off: bool) -> re.Match[str] | None:
        match = self._opening.match(text, start)
        sentence = _FIRST_SENTENCE.match(text, start)
        if match is None or (sentence and _REFUSAL.search(sentence[0])) or not self._stands(match, cut_off):
            return None
        return match

    def _closing_answers(self, text: str, start: int, cut_off: bool) -> list[re.Match[str]]:
        found = [match for match in self._marked.finditer(text, start) if self._stands(match, cut_off)]
        last_line = max(text.rstrip().rfind("\n") + 1, start)
        alone = None if cut_off else self._last_line.match(text, last_line)
        if alone and not (found and found[-1].start("word") == alone.start("word")):
            found.append(alone)
        return found

    def _stands(self, match: re.Match[str], cut_off: bool) -> bool:
        """False for a word that the limit may have cut in two, and for one that only lists the choices."""
        text, end = match.string, match.end("word")
        listed = self._both_words.match(text[end : end + 60].partition("\n")[0])
        repeated = listed and match["word"].lower() in listed[0].lower()
        return not (cut_off and end == len(text)) and (not listed or bool(repeated))

    @staticmethod
    def _verdict(text: str, start: int, trace_end: int, stated: list[re.Match[str]]) -> Parsed:
        answers = {match["yes"] is not None for match in stated}
        if len(answers) == 1:
            return Parsed(Status.ANSWERED, trace_end, answers.pop(), stated[0].start("word"))
        refused = not stated and _REFUSAL.search(text, start)
        return Parsed(Status.REFUSED if refused else Status.UNPARSABLE, trace_end)
