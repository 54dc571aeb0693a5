"""The one exception that users are meant to see, and the checks that raise it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

_Model = TypeVar("_Model", bound=BaseModel)


class AuditError(ValueError):
    """A refusal whose message names the cause and the remedy; the command line prints it as it is."""


def checked(kind: type[_Model], values: Mapping[str, Any], noun: str = "option") -> _Model:
    """`values` as a `kind`, or a refusal that names the first fault."""
    if unknown := [name for name in values if name not in kind.model_fields]:
        raise AuditError(f"There is no {noun} {unknown[0]!r}. There are: {', '.join(kind.model_fields)}.")
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        subject = f"{fault['loc'][0]} cannot be {fault['input']!r}: " if fault["loc"] else ""
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise AuditError(f"{subject}{reason}.") from None


def validated(kind: type[_Model], content: Any, heading: str) -> _Model:
    """A file's `content` as a `kind`, or a refusal that lists its faults under `heading`."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        raise AuditError(f"{heading}:\n{_faults(error)}") from None


def _faults(error: ValidationError) -> str:
    plain = {
        "extra_forbidden": "unknown key; check its spelling and indentation",
        "missing": "this key is required",
        "tuple_type": "should be a list",
        "model_type": "should be a section of keys",
        "string_type": "should be text; put quotes round it if it is a number, starts with { or holds ': '",
    }
    lines = []
    problems = error.errors()
    for problem in problems:
        where = problem["loc"]
        # A list whose item failed is also reported as too short.
        if problem["type"] == "too_short" and sum(p["loc"][: len(where)] == where for p in problems) > 1:
            continue
        place = ".".join(str(part + 1) if isinstance(part, int) else part for part in where)
        message = plain.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        if problem["input"] is None and problem["type"].endswith("_type"):
            message = "has no value"
        lines.append(f"  {place}: {message}" if place else f"  {message}")
    return "\n".join(lines[:20])
