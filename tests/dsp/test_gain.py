import numpy as np
import pytest
from scipy import integrate, special

from unhiss import UnhissError, gain
from unhiss.dsp.fast_gain import make_table, table_gains
from unhiss.stages import Bayesian, Frame


def parameters(rng, count):
    """α, β and c over the ranges that the papers use, inside the domain."""
    alpha, beta = rng.uniform(-2, 1, 4 * count), rng.uniform(-0.5, 7, 4 * count)
    shape = rng.uniform(0.1, 3.5, 4 * count)
    beta[::5] = rng.choice([0, 1e-4, 1e-2], len(beta[::5]))
    s = shape + alpha / 2
    inside = np.flatnonzero((s > 0.01) & (s + beta / 2 > 0.01))[:count]
    return alpha[inside], beta[inside], shape[inside]


def snrs(rng, count, low=-40, high=60):
    return 10 ** (rng.uniform(low, high, (2, count)) / 10)


def test_it_is_the_formula():
    rng = np.random.default_rng(0)
    (alpha, beta, shape), (xi, gamma) = parameters(rng, 2000), snrs(rng, 2000, -30, 25)
    beta[np.abs(beta) < 0.05] = 0.5
    nu, s = xi * gamma / (shape + xi), shape + alpha / 2

    def moment(s):
        return special.gamma(s) * special.hyp1f1(1 - s, 1, -nu)

    wanted = np.sqrt(nu) / gamma * (moment(s + beta / 2) / moment(s)) ** (1 / beta)
    assert gain(xi, gamma, alpha=alpha, beta=beta, shape=shape) == pytest.approx(wanted, rel=1e-7)


def test_the_log_limit_is_ephraim_and_malahs():
    xi, gamma = snrs(np.random.default_rng(1), 500)
    wiener = xi / (1 + xi)
    wanted = wiener * np.exp(special.exp1(wiener * gamma) / 2)
    assert gain(xi, gamma, beta=0) == pytest.approx(wanted, rel=1e-7)


@pytest.mark.parametrize(("alpha", "beta", "shape"), [(0, 1, 1), (-1, 1, 0.75), (0.5, 2.5, 3)])
def test_it_minimises_the_posterior_cost(alpha, beta, shape):
    xi, gamma = 2.0, 3.0

    def moment(order):
        def density(x):
            prior = x ** (2 * shape - 1) * np.exp(-shape * x**2 / xi)
            return x**order * prior * np.exp(-(x**2)) * special.i0(2 * x * np.sqrt(gamma))

        return integrate.quad(density, 0, 20)[0]

    wanted = (moment(alpha + beta) / moment(alpha)) ** (1 / beta) / np.sqrt(gamma)
    assert gain(xi, gamma, alpha=alpha, beta=beta, shape=shape) == pytest.approx(wanted, rel=1e-6)


def test_it_is_finite_over_its_whole_domain():
    xi, gamma = np.meshgrid([0, 1e-300, 1e-12, 1, 1e12, 1e300], [1e-300, 1e-12, 1, 700, 1e300])
    for alpha, beta, shape in [(0, 0, 1), (-1.999999, 1, 1), (0, -1.9, 1), (900, 900, 900)]:
        assert np.isfinite(gain(xi, gamma, alpha=alpha, beta=beta, shape=shape)).all()


def test_it_broadcasts_in_double_precision():
    result = gain(np.ones((3, 1), np.float32), np.ones(4), beta=[[0], [1], [2]])
    assert (result.shape, result.dtype) == ((3, 4), np.float64)


@pytest.mark.parametrize(
    ("arguments", "condition"),
    [
        ({"alpha": -2}, r"shape \+ alpha/2 > 0"),
        ({"beta": -2}, r"alpha/2 \+ beta/2 > 0"),
        ({"shape": 0}, "shape > 0"),
        ({"alpha": np.nan}, "alpha"),
        ({"prior_snr": -3}, "not dB"),
        ({"posterior_snr": 0}, "posterior_snr > 0"),
    ],
)
def test_outside_the_domain_the_error_states_the_condition(arguments, condition):
    with pytest.raises(UnhissError, match=condition):
        gain(**{"prior_snr": 1, "posterior_snr": 1} | arguments)


def test_the_table_is_within_a_twentieth_of_a_decibel():
    rng, count = np.random.default_rng(2), 50_000
    xi, gamma, alpha, beta, shape = np.float32([*snrs(rng, count), *parameters(rng, count)])
    fast = np.empty(count, np.float32)
    table_gains(make_table(count), xi, gamma, alpha, beta, shape, fast)
    exact = gain(xi, gamma, alpha=alpha, beta=beta, shape=shape)
    assert np.abs(20 * np.log10(fast / exact)).max() < 0.05


def test_the_stage_is_too_whichever_way_it_computes():
    rng, frame = np.random.default_rng(3), Frame.blank(16_000, 2048, 1024)
    frame.prior_snr[:], frame.posterior_snr[:] = snrs(rng, len(frame.gain))
    for alpha, beta, shape in zip(*parameters(rng, 60), strict=True):
        for step in Bayesian(alpha, beta, shape).start(frame):
            step.step(frame)
        exact = gain(frame.prior_snr, frame.posterior_snr, alpha=alpha, beta=beta, shape=shape)
        assert np.abs(20 * np.log10(frame.gain / exact)).max() < 0.05
