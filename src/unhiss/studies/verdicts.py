"""A claim is a few checks, and each is settled by where a confidence interval lies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from unhiss.studies.intervals import Estimate


class Verdict(StrEnum):
    NOT_TESTED = "not tested"
    HOLDS = "holds"
    WITHIN_NOISE = "within noise"
    DOES_NOT_HOLD = "does not hold"


@dataclass(frozen=True)
class Check:
    """`found` is claimed to lie from `low` to `high`; by default, to be above zero.

    A value that is computed rather than sampled has a margin of zero.
    """

    text: str
    found: Estimate
    low: float = 0.0
    high: float = math.inf
    digits: int = 3

    @property
    def verdict(self) -> Verdict:
        if self.found.high < self.low or self.found.low > self.high:
            return Verdict.DOES_NOT_HOLD
        is_inside = self.low < self.found.low and self.found.high < self.high
        return Verdict.HOLDS if is_inside else Verdict.WITHIN_NOISE

    @property
    def claimed(self) -> str:
        if self.high == math.inf:
            return f"above {self.low:g}"
        return f"below {self.high:g}" if self.low == -math.inf else f"{self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Claim:
    """It holds if every check holds, and does not if any does not. With none, it is not tested.

    `asides` are shown beside the checks, and do not count.
    """

    text: str
    checks: Sequence[Check]
    note: str = ""
    asides: Sequence[Check] = ()

    @property
    def verdict(self) -> Verdict:
        verdicts = [check.verdict for check in self.checks]
        return max(verdicts, key=list(Verdict).index, default=Verdict.NOT_TESTED)

    def count(self, verdict: Verdict) -> int:
        return sum(check.verdict == verdict for check in self.checks)
