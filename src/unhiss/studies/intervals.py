"""Means with confidence intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pandas import Series
from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A mean, and the half-width of its 95 % interval, which is infinite for a single value."""

    mean: float
    margin: float

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin


def estimate(values: "Series | ArrayLike", over: str | None = None) -> Estimate:
    """The mean of `values`, with Student's interval. Missing values are left out.

    Values that share a label in the index level `over`, such as one recording in several noises,
    are not independent, and count as one observation. Subtracting two series pairs them by their
    index, so `estimate(a - b, over="clip")` is a paired comparison.

    >>> round(estimate([1.0, 2.0, 3.0]).margin, 2)
    2.48
    """
    series = Series(values, dtype=float).dropna()
    deviations = series - series.mean()
    totals = (deviations.groupby(level=over).sum() if over else deviations).to_numpy()
    count = len(totals)
    if count < 2:
        return Estimate(float(series.mean()), math.inf)
    standard_error = math.sqrt(count / (count - 1) * np.square(totals).sum()) / len(series)
    quantile = stdtrit(count - 1, (1 + CONFIDENCE) / 2)
    return Estimate(float(series.mean()), float(quantile * standard_error))
