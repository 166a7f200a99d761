"""The rules that improve the demixing matrices, given what a prior expects of the outputs."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.separation.demixer import Demixer
from unhiss.separation.spectra import Matrices, covariance, product, transform
from unhiss.separation.threads import over_bins
from unhiss.separation.wiener import Pair, noise_between, posterior
from unhiss.stages.settings import Range, Settings

Hermitian = tuple[float, float, complex]
Row = tuple[complex, complex]

_LOADING = np.float64(1 + 1e-5)  # above the rounding of float32 sums, so that V stays definite
_LEAST = np.float64(1e-9)


@dataclass(frozen=True)
class Update(Settings):
    def improve(self, demixer: Demixer) -> float:
        """Take one step. The result is the gradient's size before it, which is 0 at the end."""
        raise NotImplementedError


@dataclass(frozen=True)
class NaturalGradient(Update):
    """W ← W + η(I − E[φ(y)yᴴ])W for `step` η (Kim et al. 2007; the 2021 paper's eq. 10)."""

    step: Annotated[float, Range(0.001, 1)] = 0.8

    def improve(self, demixer: Demixer) -> float:
        scores = covariance(demixer.outputs, np.reciprocal(demixer.variance), demixer.band)
        gradient = np.eye(scores.shape[1]) - scores
        size = np.sqrt(np.einsum("kij,kij->k", gradient, gradient.conj()).real)[:, None, None]
        # A step that could make W singular is shortened.
        change = gradient * np.minimum(self.step, 0.5 / (size + _LEAST))
        demixer.matrices += product(change, demixer.matrices)
        transform(demixer.microphones, demixer.matrices, demixer.outputs)
        return float(size.mean() / scores.shape[1])


@dataclass(frozen=True)
class Pairwise(Update):
    """The exact minimum of the auxiliary function for two outputs at a time (Ono 2012).

    Where the demixer knows the noise, the weighted covariances are those expected of the sources
    without it. That makes this a step of EM, whose matrices the noise does not bias.
    """

    def improve(self, demixer: Demixer) -> float:
        gradient = np.zeros(len(demixer.outputs))
        state = (demixer.outputs, demixer.matrices, demixer.noise, demixer.variance, demixer.band)
        over_bins(_improve_pairs, *state, gradient)
        return float(gradient.mean())


@kernel
def _improve_pairs(
    first: int,
    stop: int,
    outputs: Floats,
    matrices: Matrices,
    noise: Matrices,
    variance: Floats,
    band: int,
    gradient: NDArray[np.float64],
) -> None:
    for k in range(first, stop):
        y, expected = outputs[k], variance[k // band]
        for i in range(len(y)):
            for j in range(i + 1, len(y)):
                between = noise_between(noise[k], i, j)
                u, v = _weighted_covariances(y[i], y[j], expected[i], expected[j], between)
                gradient[k] = max(gradient[k], np.sqrt(_square(u[2]) / (u[0] * u[1])))
                top, bottom = _diagonalise(u, v)
                _combine_outputs(y[i], y[j], top, bottom)
                _combine(matrices[k, i], matrices[k, j], top, bottom)
                _combine(noise[k, i], noise[k, j], top, bottom)
                _combine(noise[k, :, i], noise[k, :, j], _conjugate(top), _conjugate(bottom))


@inline
def _weighted_covariances(
    a: Floats, b: Floats, first: Floats, second: Floats, noise: Pair
) -> tuple[Hermitian, Hermitian]:
    """V = ⟨E[ssᴴ]/λ⟩ under the variance λ of each output."""
    u0 = u1 = u_re = u_im = v0 = v1 = v_re = v_im = 0.0
    for t in range(len(first)):
        s, doubt, _ = posterior((a[0, t], a[1, t], b[0, t], b[1, t]), first[t], second[t], noise)
        p0, p1 = s[0] * s[0] + s[1] * s[1] + doubt[0], s[2] * s[2] + s[3] * s[3] + doubt[1]
        re, im = s[0] * s[2] + s[1] * s[3] + doubt[2], s[1] * s[2] - s[0] * s[3] + doubt[3]
        w0, w1 = 1.0 / first[t], 1.0 / second[t]
        u0, u1, u_re, u_im = u0 + w0 * p0, u1 + w0 * p1, u_re + w0 * re, u_im + w0 * im
        v0, v1, v_re, v_im = v0 + w1 * p0, v1 + w1 * p1, v_re + w1 * re, v_im + w1 * im
    mean = 1 / len(first)
    return (
        (u0 * mean * _LOADING + _LEAST, u1 * mean * _LOADING + _LEAST, complex(u_re, u_im) * mean),
        (v0 * mean * _LOADING + _LEAST, v1 * mean * _LOADING + _LEAST, complex(v_re, v_im) * mean),
    )


@inline
def _diagonalise(u: Hermitian, v: Hermitian) -> tuple[Row, Row]:
    """The rows wᴴ that solve Vw = μUw: first that of the greater μ."""
    leading, constant = u[0] * u[1] - _square(u[2]), v[0] * v[1] - _square(v[2])
    middle = (u[0] * v[1] + u[1] * v[0]) / 2 - (u[2] * v[2].conjugate()).real
    root = np.sqrt(max(middle * middle - leading * constant, 0))
    if root < 1e-6 * middle:  # the prior cannot tell the two apart
        return _normalised((1 + 0j, 0j), u), _normalised((0j, 1 + 0j), v)
    top = _null_row(u, v, (middle + root) / leading)
    bottom = _null_row(u, v, (middle - root) / leading)
    return _normalised(top, u), _normalised(bottom, v)


@inline
def _null_row(u: Hermitian, v: Hermitian, value: float) -> Row:
    first, second, corner = v[0] - value * u[0], v[1] - value * u[1], v[2] - value * u[2]
    if abs(first) > abs(second):
        return -corner.conjugate(), first + 0j
    return second + 0j, -corner


@inline
def _normalised(w: Row, v: Hermitian) -> Row:
    """So that wᴴVw = 1."""
    power = v[0] * _square(w[0]) + v[1] * _square(w[1]) + 2 * (w[0] * v[2] * w[1].conjugate()).real
    scale = 1 / np.sqrt(power)
    return w[0] * scale, w[1] * scale


@inline
def _combine_outputs(a: Floats, b: Floats, top: Row, bottom: Row) -> None:
    upper = f32(top[0].real), f32(top[0].imag), f32(top[1].real), f32(top[1].imag)
    lower = f32(bottom[0].real), f32(bottom[0].imag), f32(bottom[1].real), f32(bottom[1].imag)
    for t in range(a.shape[1]):
        y = (a[0, t], a[1, t], b[0, t], b[1, t])
        a[0, t], a[1, t] = _product(upper, y)
        b[0, t], b[1, t] = _product(lower, y)


@inline
def _product(w: Pair, y: Pair) -> tuple[float, float]:
    return (
        w[0] * y[0] - w[1] * y[1] + w[2] * y[2] - w[3] * y[3],
        w[0] * y[1] + w[1] * y[0] + w[2] * y[3] + w[3] * y[2],
    )


@inline
def _combine(a: Matrices, b: Matrices, top: Row, bottom: Row) -> None:
    for m in range(len(a)):
        a[m], b[m] = top[0] * a[m] + top[1] * b[m], bottom[0] * a[m] + bottom[1] * b[m]


@inline
def _conjugate(w: Row) -> Row:
    return w[0].conjugate(), w[1].conjugate()


@inline
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
