"""The choices that shape an audit, with their defaults and limits."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from thinkaudit.errors import AuditError


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    n: int = Field(ge=1)
    k: int = Field(default=10, ge=0, le=200)
    retests: int = Field(default=4, ge=0)
    repeats: int = Field(default=0, ge=0, le=100)
    seed: int = Field(default=0, ge=0)
    sham: bool = False
    pilot: bool = False
    max_think_tokens: int = Field(default=1200, ge=1, le=200_000)
    max_answer_tokens: int = Field(default=16, ge=1, le=200_000)
    temperature: float = Field(default=0.0, ge=0, le=2)
    chat_format: str | None = None


def checked_options(**given: Any) -> Options:
    try:
        return Options(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            raise AuditError(
                f"There is no option {name!r}. There are: {', '.join(Options.model_fields)}."
            ) from None
        raise AuditError(f"{name} cannot be {fault['input']!r}: {fault['msg'].lower()}.") from None
