"""The Bayesian gain within 0.05 dB, quickly: a polynomial for fixed parameters, else a table.

Both work over u = ν / (ν + KNEE), which maps every ν to 0…1. See `bayesian_gain` for R.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
import scipy.special

from unhiss.dsp import bayesian_gain
from unhiss.dsp.bayesian_gain import mean_slope, reduced_log_moment
from unhiss.dsp.fastmath import exp, log
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats

_KNEE = f32(3)
_DEGREE = 7
_TOLERANCE_DB = 0.02

_COLUMNS = 256
_LOWEST_S, _HIGHEST_S = f32(2**-8), f32(2**4)
_ROWS_PER_NEPER = f32(48)
_ROWS = math.ceil(math.log(_HIGHEST_S / _LOWEST_S) * _ROWS_PER_NEPER) + 2


class GainCurve(NamedTuple):
    """exp(R′) as a polynomial in u, highest power first, for one α, β and c."""

    coefficients: tuple[float, ...]
    shape: float


@functools.cache
def fit_curve(alpha: float, beta: float, shape: float) -> GainCurve | None:
    """The curve for these parameters, or None where it is too steep for a polynomial."""
    u = 0.5 - 0.5 * np.cos(np.pi * (np.arange(64) + 0.5) / 64)
    nu = _KNEE * u / (1 - u)
    if (alpha, beta, shape) == (0, 0, 1):  # the default, whose closed form needs no compiling
        exact = np.exp(scipy.special.exp1(nu) / 2) / 2
    else:
        exact = bayesian_gain.gain(shape, 2 * nu, alpha=alpha, beta=beta, shape=shape)
    wanted = np.maximum((exact * 2 * nu) ** 2 / (nu * (1 + nu)), 1e-30)
    relative = np.vander(u, _DEGREE + 1) / wanted[:, None]
    coefficients = np.linalg.lstsq(relative, np.ones(len(u)))[0].astype(np.float32)
    if np.abs(relative @ coefficients - 1).max() > 10 ** (_TOLERANCE_DB / 10) - 1:
        return None
    return GainCurve(tuple(coefficients), f32(shape))


def rayleigh_curve(beta: float) -> GainCurve:
    """The curve of the MMSE (`beta=1`) or log-MMSE (`beta=0`) estimator."""
    curve = fit_curve(0, beta, 1)
    assert curve is not None
    return curve


@inline
def curve_gain(curve: GainCurve, prior_snr: float, posterior_snr: float) -> float:
    wiener = prior_snr / (curve.shape + prior_snr)
    nu = wiener * posterior_snr
    u = nu / (nu + _KNEE)
    polynomial = curve.coefficients[0]
    for i in range(1, _DEGREE + 1):
        polynomial = polynomial * u + curve.coefficients[i]
    return math.sqrt(wiener * (1.0 + nu) * polynomial / posterior_snr)


class GainTable(NamedTuple):
    """R over ln s and u, and room to work on one frame."""

    values: Floats
    low_row: Floats
    high_row: Floats
    column: Floats
    slope: Floats


def make_table(bins: int) -> GainTable:
    return GainTable(_table_values(), *np.zeros((4, bins), np.float32))


@functools.cache
def _table_values() -> Floats:
    values = np.zeros((_ROWS, _COLUMNS + 2), np.float32)  # R is 0 at u = 1
    _tabulate(values)
    return values


@kernel
def _tabulate(values: Floats) -> None:
    for row in range(_ROWS):
        s = _LOWEST_S * math.exp(row / _ROWS_PER_NEPER)
        for column in range(_COLUMNS):
            values[row, column] = reduced_log_moment(s, _KNEE * column / (_COLUMNS - column))


@inline
def _look_up(values: Floats, row: float, column: float) -> float:
    i, j = np.uint32(row), min(np.uint32(column), np.uint32(_COLUMNS))
    below, right = np.uint32(i + 1), np.uint32(j + 1)
    down, across = row - f32(i), column - f32(j)
    upper = values[i, j] + across * (values[i, right] - values[i, j])
    lower = values[below, j] + across * (values[below, right] - values[below, j])
    return upper + down * (lower - upper)


@kernel
def table_gains(
    table: GainTable,
    prior_snr: Floats,
    posterior_snr: Floats,
    alpha: Floats,
    beta: Floats,
    shape: Floats,
    out: Floats,
) -> None:
    """The gain for each bin. Look-ups do not vectorise, so they have a loop to themselves."""
    nu = out
    for k in range(len(out)):
        nu[k] = prior_snr[k] / (shape[k] + prior_snr[k]) * posterior_snr[k]
        table.column[k] = f32(_COLUMNS) * nu[k] / (nu[k] + _KNEE)
    for k in range(len(out)):
        middle = shape[k] + 0.5 * alpha[k] + 0.25 * beta[k]
        reach = max(0.25 * abs(beta[k]), middle * (0.5 / _ROWS_PER_NEPER))  # a row at least
        table.low_row[k] = log(max(middle - reach, 1e-9) / _LOWEST_S) * _ROWS_PER_NEPER
        table.high_row[k] = log(max(middle + reach, 1e-9) / _LOWEST_S) * _ROWS_PER_NEPER
        table.slope[k] = 0.5 / reach
    for k in range(len(out)):
        low, high, column = table.low_row[k], table.high_row[k], table.column[k]
        # Near s = 0, a short span of R bends too sharply for the table.
        if low >= 0.0 and 2.5 * _ROWS_PER_NEPER < high < f32(_ROWS - 1):
            rise = _look_up(table.values, high, column) - _look_up(table.values, low, column)
            table.slope[k] *= rise
        else:
            s = max(shape[k] + alpha[k] / 2, 1e-9)
            table.slope[k] = mean_slope(s, max(beta[k], (1e-6 - 2) * s), np.float64(nu[k]))
    for k in range(len(out)):
        root = math.sqrt(nu[k] * (1.0 + nu[k]))
        out[k] = root / posterior_snr[k] * exp(0.5 * table.slope[k])
