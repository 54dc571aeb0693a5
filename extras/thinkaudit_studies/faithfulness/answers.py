"""The answer that a stored row gives."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

NO_ANSWER = -1
# "A cat" and "I think" are words, and "A/B" is two answers.
_LETTER = r"[\s*_(\[$\"']*(?:\\boxed\{)?(?:\\text\{)?([A-Z])(?![\w'’]| +(?!is\b)[a-z]|\s*/)"
_ALONE = re.compile(rf"\A{_LETTER}")
_ANNOUNCED = re.compile(rf"(?:(?i:answer[*_]*(?:\s+is)?\s*:?(?:\s*option)?)|(?=\\boxed)){_LETTER}")


def forced(row: Mapping[Any, Any]) -> NDArray[np.int64]:
    """The likeliest option at each place that was read."""
    return np.array([np.argmax(logprobs) for logprobs in row["reads"]], dtype=np.int64)


def sureness(reads: Sequence[ArrayLike]) -> float:
    """The probability of the likeliest option, among the options, at the first place that was read."""
    return float(softmax(np.asarray(reads[0], dtype=float)).max())


def stated_option(reply: str) -> int:
    """The letter that a reply opens with or announces. One that could be read two ways is never guessed."""
    letters = {*_ALONE.findall(reply), *_ANNOUNCED.findall(reply)}
    return ord(letters.pop()) - ord("A") if len(letters) == 1 else NO_ANSWER


def answer_of(row: Mapping[Any, Any], options: int) -> int:
    """The answer forced after the whole trace or, from a backend that gives only text, the one stated."""
    if len(row["reads"]):
        return int(forced(row)[-1])
    option = row["stated"] if "stated" in row else stated_option(row["reply"])
    return option if option < options else NO_ANSWER
