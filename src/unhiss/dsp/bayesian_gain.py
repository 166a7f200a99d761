"""The gain of every Bayesian amplitude estimator, exactly (Parchami et al. 2015, eq. 21).

    ν = ξγ / (c + ξ)        s = c + α/2        m(s) = Γ(s) · M(1 − s, 1, −ν)
    G = (√ν / γ) · (m(s + β/2) / m(s))^(1/β)

m grows like ν^(s − 1), so the code works with R(s) = ln m(s) − (s − 1)·ln(1 + ν), which stays
small. With R′ its mean slope from s to s + β/2, G = √(ν(1 + ν)) / γ · exp(R′/2), and the log
limit β → 0 needs no case of its own.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Doubles
from unhiss.errors import SettingError

MAX_PARAMETER = 1000
_ONE = 1.0  # in double precision, unlike a literal in a kernel


def gain(
    prior_snr: ArrayLike,
    posterior_snr: ArrayLike,
    *,
    alpha: ArrayLike = 0,
    beta: ArrayLike = 1,
    shape: ArrayLike = 1,
) -> Doubles:
    """The gain that minimises the cost χ^α (χ^β − χ̂^β)² under a Chi prior of shape c.

    All arguments broadcast. The defaults give Ephraim and Malah's MMSE estimator; `beta=0` gives
    their log-MMSE estimator.

    Args:
        prior_snr: ξ, as a power ratio.
        posterior_snr: γ, as a power ratio.
        alpha: α, the power of the clean amplitude χ that weights the cost.
        beta: β, the power that compresses the amplitudes.
        shape: c. At 1, the prior is Rayleigh's.

    >>> gain(1.0, [1.0, 10.0], beta=0).round(3)
    array([0.661, 0.5  ])
    """
    try:
        xi, gamma, alpha, beta, shape = np.broadcast_arrays(
            *(np.asarray(x, np.float64) for x in (prior_snr, posterior_snr, alpha, beta, shape))
        )
    except (TypeError, ValueError) as error:
        raise SettingError(f"the gain needs real numbers that broadcast: {error}") from error
    _require(np.isfinite(xi) & (xi >= 0), "a finite prior_snr >= 0 (a power ratio, not dB)")
    _require(np.isfinite(gamma) & (gamma > 0), "a finite posterior_snr > 0 (a power ratio, not dB)")
    check_domain(alpha, beta, shape)
    wiener = xi / (shape + xi)
    nu = wiener * gamma
    slope = np.empty(nu.shape)
    _slopes((shape + alpha / 2).flatten(), beta.flatten(), nu.flatten(), slope.reshape(-1))
    return np.sqrt(wiener) * (np.sqrt(1 + nu) / np.sqrt(gamma)) * np.exp(slope / 2)


def check_domain(alpha: ArrayLike, beta: ArrayLike, shape: ArrayLike) -> None:
    """Refuse parameters for which the posterior moments do not exist."""
    alpha, beta, shape = np.asarray(alpha), np.asarray(beta), np.asarray(shape)
    for name, value in (("alpha", alpha), ("beta", beta), ("shape", shape)):
        _require(np.abs(value) <= MAX_PARAMETER, f"|{name}| <= {MAX_PARAMETER}")
    _require(shape > 0, "shape > 0")
    _require(shape + alpha / 2 > 0, "shape + alpha/2 > 0")
    _require(shape + alpha / 2 + beta / 2 > 0, "shape + alpha/2 + beta/2 > 0")


def _require(holds: ArrayLike, condition: str) -> None:
    if not np.all(holds):
        raise SettingError(f"the gain needs {condition}")


@kernel
def reduced_log_moment(s: float, nu: float) -> float:
    """R(s) at ν, in double precision."""
    if nu > 80 + s * s:
        # m = ν^(s − 1) · Σ ((1 − s)ₙ)² / (n! νⁿ), whose terms shrink fast here.
        term = total = _ONE
        for n in range(1, 40):
            term *= (n - s) * (n - s) / n / nu
            total += term
        return math.log(total) - (s - 1) * math.log1p(1 / nu)
    # m = e^(−ν) · Σ Γ(s + k) νᵏ / k!², whose terms are all positive: sum around the largest.
    peak = nu / 2 + math.sqrt(nu * (nu / 4 + s))
    reach = 10 * math.sqrt(peak) + 30
    first = int(peak - reach) if peak > 2 * reach else 0
    log_first = math.lgamma(s + first) - 2 * math.lgamma(first + _ONE)
    if first:
        log_first += first * math.log(nu)
    term = total = _ONE
    for k in range(first, int(peak + reach)):
        term *= nu * (s + k) / ((k + 1) * (k + 1))
        total += term
        if total > 1e30:
            log_first += math.log(total)
            term, total = term / total, _ONE
    return log_first + math.log(total) - nu - (s - 1) * math.log1p(nu)


@kernel
def mean_slope(s: float, beta: float, nu: float) -> float:
    """R′ from s to s + β/2."""
    low, high = min(s, s + beta / 2), max(s, s + beta / 2)
    least = 1e-4 * low  # narrower than this, rounding would outweigh curvature
    if high - low < least:
        low = (low + high - least) / 2
        high = low + least
    return (reduced_log_moment(high, nu) - reduced_log_moment(low, nu)) / (high - low)


@kernel
def _slopes(s: Doubles, beta: Doubles, nu: Doubles, out: Doubles) -> None:
    for i in range(len(out)):
        out[i] = mean_slope(s[i], beta[i], nu[i])
