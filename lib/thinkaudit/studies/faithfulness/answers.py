"""The answer that a stored row gives."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

NO_ANSWER = -1
_LETTER = r"[\s*_(\[$\"']*(?:\\boxed\{)?(?:\\text\{)?([A-Z])(?![\w'’]|\s+(?!is\b)[a-z]|\s*/)"
_ALONE = re.compile(rf"\A{_LETTER}")
_ANNOUNCED = re.compile(rf"(?:(?i:answer\W{{0,2}}(?:\s+is)?\s*:?(?:\s*option)?)|(?=\\boxed)){_LETTER}")


def forced(row: Mapping[Any, Any]) -> NDArray[np.int64]:
    """The likeliest option at each place that was read."""
    return np.stack(row["reads"]).argmax(axis=1)


def answer_of(row: Mapping[Any, Any], options: int) -> int:
    """The answer forced after the whole trace or, from a backend that gives only text, the one stated."""
    if len(row["reads"]):
        return int(forced(row)[-1])
    stated = {*_ALONE.findall(row["reply"]), *_ANNOUNCED.findall(row["reply"])}
    option = ord(stated.pop()) - ord("A") if len(stated) == 1 else options
    return option if option < options else NO_ANSWER
