"""A number together with its interval, or with the reason why there is none."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

NO_PAIRS = "there are no complete pairs"


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. `reason` says why any of the three is not a finite number."""

    value: float
    low: float = math.nan
    high: float = math.nan
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str) -> Self:
        return cls(math.nan, reason=reason)

    @property
    def defined(self) -> bool:
        """Whether there is a value. It may still lack an interval."""
        return not math.isnan(self.value)

    def magnitude(self) -> "Estimate":
        """The absolute value. Its interval reaches 0 exactly when the signed interval holds 0."""
        ends = abs(self.low), abs(self.high)
        low = 0.0 if self.low <= 0 <= self.high else min(ends)
        return Estimate(abs(self.value), low, max(ends), self.reason)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
