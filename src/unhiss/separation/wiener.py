"""The Wiener filter of two outputs, y = s + n.

The sources s are independent, with variances λ that change from frame to frame. The noise n is
steady but, having passed through the demixing matrix, far from independent. More outputs are
taken two at a time.
"""

import numpy as np

from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.separation.spectra import Matrices
from unhiss.separation.threads import over_bins

Pair = tuple[float, float, float, float]
"""Two complex numbers, or a Hermitian matrix as its diagonal and its upper corner."""


def measure(
    outputs: Floats, noise: Matrices, variance: Floats, band: int, width: int
) -> tuple[Floats, Floats]:
    """|ŝ|² and the Wiener gain of each talker, summed over `width` bins and over partners.

    `variance` has a row for every `band` bins.
    """
    shape = (-(-len(outputs) // width), *variance.shape[1:])
    power, gain = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    over_bins(_measure, outputs, noise, variance, band, width, power, gain, band=width)
    return power, gain


def estimate(outputs: Floats, noise: Matrices, variance: Floats, leak: float) -> Floats:
    """ŝ, where a share `leak` of the talkers' power is taken to be in the wrong output."""
    sources = np.zeros_like(outputs)
    over_bins(_estimate, outputs, noise, variance, f32(leak), sources)
    return sources


@inline
def noise_between(noise: Matrices, i: int, j: int) -> Pair:
    corner = noise[i, j]
    return f32(noise[i, i].real), f32(noise[j, j].real), f32(corner.real), f32(corner.imag)


@inline
def posterior(
    y: Pair, first: float, second: float, noise: Pair
) -> tuple[Pair, Pair, tuple[float, float]]:
    """Of two sources with these variances: the mean Λ(Λ + N)⁻¹y, the covariance and the gains."""
    n0, n1, c_re, c_im = noise
    singular = max(n0 * n1 - c_re * c_re - c_im * c_im, 1e-6 * n0 * n1)
    inverse = 1.0 / (first * (second + n1) + n0 * second + singular)
    g0, g1, d0, d1 = first * inverse, second * inverse, first + n0, second + n1
    mean = (
        g0 * (d1 * y[0] - c_re * y[2] + c_im * y[3]),
        g0 * (d1 * y[1] - c_re * y[3] - c_im * y[2]),
        g1 * (d0 * y[2] - c_re * y[0] - c_im * y[1]),
        g1 * (d0 * y[3] - c_re * y[1] + c_im * y[0]),
    )
    both = g0 * second
    doubt = (both * n0 + g0 * singular, both * n1 + g1 * singular, both * c_re, both * c_im)
    return mean, doubt, (g0 * d1, g1 * d0)


@kernel
def _measure(
    first: int,
    stop: int,
    outputs: Floats,
    noise: Matrices,
    variance: Floats,
    band: int,
    width: int,
    power: Floats,
    gain: Floats,
) -> None:
    for k in range(first, stop):
        powers, gains = power[k // width], gain[k // width]
        for i in range(outputs.shape[1]):
            for j in range(i + 1, outputs.shape[1]):
                a, b, n = outputs[k, i], outputs[k, j], noise_between(noise[k], i, j)
                own, other = variance[k // band, i], variance[k // band, j]
                for t in range(len(own)):
                    y = (a[0, t], a[1, t], b[0, t], b[1, t])
                    s, _, (gain_i, gain_j) = posterior(y, own[t], other[t], n)
                    powers[i, t] += s[0] * s[0] + s[1] * s[1]
                    powers[j, t] += s[2] * s[2] + s[3] * s[3]
                    gains[i, t] += gain_i
                    gains[j, t] += gain_j


@kernel
def _estimate(
    first: int,
    stop: int,
    outputs: Floats,
    noise: Matrices,
    variance: Floats,
    leak: float,
    sources: Floats,
) -> None:
    talkers = outputs.shape[1]
    share = 1.0 / f32(talkers - 1)
    for k in range(first, stop):
        for i in range(talkers):
            for j in range(i + 1, talkers):
                a, b, n = outputs[k, i], outputs[k, j], noise_between(noise[k], i, j)
                own, other, into = variance[k, i], variance[k, j], sources[k]
                for t in range(len(own)):
                    # What one output gains the other loses, as they add up to the microphone.
                    stray = leak * (own[t] + other[t])
                    error = (n[0] + stray, n[1] + stray, n[2] - stray, n[3])
                    s = posterior((a[0, t], a[1, t], b[0, t], b[1, t]), own[t], other[t], error)[0]
                    into[i, 0, t] += share * s[0]
                    into[i, 1, t] += share * s[1]
                    into[j, 0, t] += share * s[2]
                    into[j, 1, t] += share * s[3]
