"""A 90 % interval for an estimator that gives a single number."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.samples import Doubles

TAILS = (0.05, 0.95)
_GROUPS, _LEAST_IN_GROUP = 8, 150


class Margins(NamedTuple):
    """How far `below` and `above` its `readings` the truth lay, on recordings it had not seen."""

    readings: Doubles
    below: Doubles
    above: Doubles

    @classmethod
    def fit(cls, readings: ArrayLike, truths: ArrayLike) -> Self:
        read, errors = np.asarray(readings, float), np.subtract(truths, readings)
        count = np.clip(len(read) // _LEAST_IN_GROUP, 1, _GROUPS)
        groups = np.array_split(np.argsort(read, kind="stable"), count)
        low, high = np.transpose([np.quantile(errors[group], TAILS) for group in groups])
        centres = np.array([np.median(read[group]) for group in groups])
        return cls(centres, np.maximum(-low, 0), np.maximum(high, 0))

    def around(self, db: float) -> tuple[float, float]:
        below, above = (
            float(np.interp(db, self.readings, side)) for side in (self.below, self.above)
        )
        return db - abs(below), db + abs(above)
