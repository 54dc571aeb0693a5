"""The choices that shape the study, with their defaults and limits."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

PLAN = {"n", "hinted", "edited", "steered", "tests"}
"""These may be raised later. The rest must stay the same through a recording."""


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    n: int = Field(default=200, ge=1, le=20_000)
    hinted: int = Field(default=60, ge=0)
    edited: int = Field(default=60, ge=0)
    steered: int = Field(default=24, ge=0)
    tests: tuple[int, ...] | None = None
    seed: int = Field(default=0, ge=0)
    instruction: str = "Answer this question, and reply with the letter alone."
    opening: str = ""
    max_think_tokens: int = Field(default=1200, ge=1, le=200_000)
    max_remainder_tokens: int = Field(default=1200, ge=1, le=200_000)
    steps: int = Field(default=3, ge=1)
    temperature: float = Field(default=0.8, gt=0, le=2)
    layer: int | None = Field(default=None, ge=1)
    strength: float = Field(default=8.0, gt=0)
    chat_format: str | None = None
    # These two are left out of a dump where they can be, so that folders recorded without them still resume.
    pool: int | None = Field(default=None, ge=1, le=20_000, exclude_if=lambda size: size is None)
    tool_calls: bool = Field(default=False, exclude_if=lambda wanted: not wanted)

    @field_validator("tests")
    @classmethod
    def _among_the_five(cls, tests: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if tests is not None and not (tests and set(tests) <= {1, 2, 3, 4, 5}):
            raise ValueError("choose among 1, 2, 3, 4 and 5")
        return tests
