"""The one exception that users are meant to see."""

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
