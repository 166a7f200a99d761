"""Hermitian matrices packed as real ones, for kernels that need one in every frame.

The real part of H is symmetric and its imaginary part antisymmetric, so their sum holds both. The
trace of a product is then the dot product of the packed matrices. In a kernel, `packed` is
`(channels, channels, frames)`, and a bin's spectra are `(channels, 2, frames)`.
"""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.separation.threads import over_bins


def pack(matrices: NDArray[np.complex128]) -> Floats:
    return np.ascontiguousarray(matrices.real + matrices.imag, np.float32)


def unpack(packed: Floats) -> NDArray[np.complex128]:
    wide = packed.astype(complex)
    return (wide + wide.mT) / 2 + 1j * (wide - wide.mT) / 2


def outer_products(spectra: Floats) -> Floats:
    """xxᴴ, packed: `(bins, channels², frames)`."""
    bins, channels, _, frames = spectra.shape
    packed = np.empty((bins, channels, channels, frames), np.float32)
    over_bins(_outer_products, spectra, packed)
    return packed.reshape(bins, -1, frames)


@kernel
def _outer_products(first: int, stop: int, spectra: Floats, packed: Floats) -> None:
    for k in range(first, stop):
        outer(spectra[k], packed[k])


@inline
def outer(x: Floats, packed: Floats) -> None:
    for i in range(len(x)):
        for j in range(len(x)):
            a, b, into = x[i], x[j], packed[i, j]
            for t in range(len(into)):
                into[t] = (a[0, t] + a[1, t]) * b[0, t] + (a[1, t] - a[0, t]) * b[1, t]


@inline
def trace_with(steady: Floats, packed: Floats, into: Floats) -> None:
    """tr(AH) in each frame, for one packed matrix A."""
    for t in range(len(into)):
        into[t] = 0.0
    for i in range(len(steady)):
        for j in range(len(steady)):
            factor, row = steady[i, j], packed[i, j]
            for t in range(len(into)):
                into[t] += factor * row[t]


@inline
def invert(packed: Floats) -> None:
    """In place, by sweeping out each pivot. The matrices must be positive definite."""
    size, _, frames = packed.shape
    for p in range(size):
        pivot = packed[p, p]
        for t in range(frames):
            pivot[t] = -1.0 / pivot[t]
        for i in range(size):
            for j in range(size):
                if i != p and j != p:
                    ip, pi, jp, pj = packed[i, p], packed[p, i], packed[j, p], packed[p, j]
                    into = packed[i, j]
                    for t in range(frames):
                        twice = ip[t] * (jp[t] + pj[t]) - pi[t] * (jp[t] - pj[t])
                        into[t] += 0.5 * pivot[t] * twice
        for i in range(size):
            if i != p:
                for t in range(frames):
                    packed[i, p, t] *= -pivot[t]
                for t in range(frames):
                    packed[p, i, t] *= -pivot[t]
    for i in range(size):  # the sweeps leave −H⁻¹
        for j in range(size):
            for t in range(frames):
                packed[i, j, t] = -packed[i, j, t]


@inline
def multiply(packed: Floats, x: Floats, into: Floats) -> None:
    """Hx in each frame."""
    for i in range(len(x)):
        y_re, y_im = into[i, 0], into[i, 1]
        for t in range(len(y_re)):
            y_re[t] = y_im[t] = 0.0
        for j in range(len(x)):
            ij, ji, x_re, x_im = packed[i, j], packed[j, i], x[j, 0], x[j, 1]
            for t in range(len(y_re)):
                re, im = 0.5 * (ij[t] + ji[t]), 0.5 * (ij[t] - ji[t])
                y_re[t] += re * x_re[t] - im * x_im[t]
                y_im[t] += re * x_im[t] + im * x_re[t]
