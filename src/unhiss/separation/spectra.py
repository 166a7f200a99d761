"""Spectra of several channels, and the sums over them that every method needs.

Spectra are float32 `(bins, channels, 2, frames)`, real and imaginary parts apart, so that the
loops over frames vectorise. Anything real is `(bins or bands, channels, frames)`.
"""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.separation.threads import over_bins

Matrices = NDArray[np.complex128]
"""One for each bin: `(bins, rows, columns)`."""

_LEAST_POWER = 1e-14


def adjoint(matrices: Matrices) -> Matrices:
    return matrices.conj().swapaxes(1, 2)


def product(left: Matrices, right: Matrices) -> Matrices:
    """`left @ right`, which NumPy is slow at for many small matrices."""
    output = np.empty((*left.shape[:2], right.shape[2]), complex)
    _product(np.ascontiguousarray(left), np.ascontiguousarray(right), output)
    return output


def through(matrices: Matrices, covariances: Matrices) -> Matrices:
    """WCWᴴ: the covariance of Wx, where x has C."""
    return product(product(matrices, covariances), adjoint(matrices))


def diagonal(matrices: Matrices) -> Floats:
    """`(bins, channels, 1)`: the powers in covariances."""
    return matrices.diagonal(axis1=1, axis2=2).real.astype(np.float32)[..., None]


def white_noise(mixture: Matrices, share: float) -> Matrices:
    """The covariance of noise that is independent at each microphone."""
    power = share * diagonal(mixture).mean(axis=1, keepdims=True) + _LEAST_POWER
    return power * np.eye(mixture.shape[1], dtype=complex)


def whitener(covariances: Matrices) -> Matrices:
    """W, where WCWᴴ = I."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariances)), complex)


def power_of(spectra: Floats) -> Floats:
    power = np.empty((*spectra.shape[:2], spectra.shape[3]), np.float32)
    over_bins(_power, np.ascontiguousarray(spectra), power)
    return power


def transform(spectra: Floats, matrices: Matrices, output: Floats | None = None) -> Floats:
    """y = Wx in each bin."""
    if output is None:
        output = np.empty((*matrices.shape[:2], *spectra.shape[2:]), np.float32)
    over_bins(_transform, spectra, np.ascontiguousarray(matrices), output)
    return output


def covariance(spectra: Floats, weights: Floats | None = None, band: int = 1) -> Matrices:
    """The mean over frames of wᵢ yᵢ yⱼ*. An axis of `weights` with one element serves for all."""
    bins, channels, _, frames = spectra.shape
    weights = np.ones((1, 1, frames), np.float32) if weights is None else weights
    output = np.empty((bins, channels, channels), complex)
    over_bins(_covariance, spectra, np.ascontiguousarray(weights), band, output)
    return output


def across_bins(values: Floats, reach: int) -> Floats:
    """The mean of each bin or band and those within `reach` of it. None may be negative."""
    if not reach:
        return values
    rows = np.ascontiguousarray(values).reshape(len(values), -1)
    means = np.empty_like(rows)
    _running_mean(rows, reach, np.zeros(rows.shape[1]), means)
    return means.reshape(values.shape)


def across_frames(values: Floats) -> Floats:
    """Each frame and its two neighbours, weighted ¼, ½, ¼."""
    smoothed = np.empty_like(values)
    _smooth_rows(values.reshape(-1, values.shape[-1]), smoothed.reshape(-1, values.shape[-1]))
    return smoothed


def on_bins(matrices: Matrices, bins: int) -> Matrices:
    """The matrix nearest in frequency to each bin of another transform."""
    return matrices[np.linspace(0, len(matrices) - 1, bins).round().astype(int)]


@kernel
def _product(left: Matrices, right: Matrices, output: Matrices) -> None:
    for k in range(len(output)):
        for i in range(output.shape[1]):
            for j in range(output.shape[2]):
                total = 0j
                for m in range(left.shape[2]):
                    total += left[k, i, m] * right[k, m, j]
                output[k, i, j] = total


@kernel
def _power(first: int, stop: int, spectra: Floats, power: Floats) -> None:
    for k in range(first, stop):
        for i in range(spectra.shape[1]):
            for t in range(spectra.shape[3]):
                re, im = spectra[k, i, 0, t], spectra[k, i, 1, t]
                power[k, i, t] = re * re + im * im


@kernel
def _transform(first: int, stop: int, spectra: Floats, matrices: Matrices, output: Floats) -> None:
    for k in range(first, stop):
        for i in range(matrices.shape[1]):
            y = output[k, i]
            for t in range(spectra.shape[3]):
                y[0, t] = y[1, t] = 0.0
            for j in range(matrices.shape[2]):
                x, re, im = spectra[k, j], f32(matrices[k, i, j].real), f32(matrices[k, i, j].imag)
                for t in range(spectra.shape[3]):
                    x_re, x_im = x[0, t], x[1, t]
                    y[0, t] += re * x_re - im * x_im
                    y[1, t] += re * x_im + im * x_re


@kernel
def _covariance(
    first: int, stop: int, spectra: Floats, weights: Floats, band: int, output: Matrices
) -> None:
    _, channels, _, frames = spectra.shape
    for k in range(first, stop):
        for i in range(channels):
            weight = weights[min(k // band, len(weights) - 1), min(i, weights.shape[1] - 1)]
            for j in range(channels):
                a, b, re, im = spectra[k, i], spectra[k, j], 0.0, 0.0
                for t in range(frames):
                    re += weight[t] * (a[0, t] * b[0, t] + a[1, t] * b[1, t])
                    im += weight[t] * (a[1, t] * b[0, t] - a[0, t] * b[1, t])
                output[k, i, j] = complex(re / frames, im / frames)


@kernel
def _running_mean(rows: Floats, reach: int, total: NDArray[np.float64], means: Floats) -> None:
    count, width = rows.shape
    for k in range(-min(reach, count), count):
        entering = k + min(reach, count)
        if entering < count:
            for t in range(width):
                total[t] += rows[entering, t]
        if k > reach:
            for t in range(width):
                total[t] -= rows[k - reach - 1, t]
        if k >= 0:
            share = 1 / (min(k + reach + 1, count) - max(k - reach, 0))
            for t in range(width):
                means[k, t] = max(f32(total[t] * share), 0.0)


@kernel
def _smooth_rows(rows: Floats, smoothed: Floats) -> None:
    for k in range(len(rows)):
        row, into = rows[k], smoothed[k]
        into[0], into[-1] = 0.5 * (row[0] + row[1]), 0.5 * (row[-2] + row[-1])
        for t in range(len(row) - 2):
            into[t + 1] = 0.5 * row[t + 1] + 0.25 * (row[t] + row[t + 2])
