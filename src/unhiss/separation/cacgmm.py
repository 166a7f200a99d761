"""A mixture of complex angular central Gaussians (cACGMM; Ito, Araki and Nakatani 2016).

Each point of the spectrogram belongs to one talker, who has a spatial covariance R in each bin.
The talkers' weights change from frame to frame but are shared by the bins, which keeps the bins in
one order and says who is speaking.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp import fastmath
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.separation import hermitian
from unhiss.separation.spectra import across_frames
from unhiss.separation.threads import over_bins

Covariances = NDArray[np.complex128]
"""`(bins, talkers, microphones, microphones)`."""

FRAME_SECONDS = 0.128
"""Frames this long take in the early echo, which is part of what marks a place."""
LEAST_WEIGHT = f32(1e-4)

_LOADING = 1e-3  # keeps R far enough from singular for single precision


class Statistics(NamedTuple):
    """What the posteriors γ come to. w is the saliency of a point, and q = xᴴR⁻¹x."""

    counts: Floats  # (bands, talkers, frames): Σ wγ over the bins of a band
    scatter: Covariances  # M Σ wγ xxᴴ/q over the frames, which is the next R but for its scale
    variance: Floats  # (bins, talkers, frames): γq/M, the talker's power in units of R


def fit(
    spectra: Floats, saliency: Floats, weights: Floats, steps: int
) -> tuple[Covariances, Floats]:
    """EM from the talkers' `weights` alone, `(1, talkers, frames)`."""
    covariances = isotropic(len(spectra), weights.shape[1], spectra.shape[1])
    for step in range(steps):
        found = e_step(spectra, saliency, covariances, weights, len(spectra))
        covariances = normalised(found.scatter)
        weights = weights_from(found.counts) if step else weights
    return covariances, weights


def isotropic(bins: int, talkers: int, microphones: int) -> Covariances:
    """Those of talkers whose places are unknown."""
    return np.tile(np.eye(microphones, dtype=complex), (bins, talkers, 1, 1))


def weights_from(counts: Floats) -> Floats:
    smoothed = across_frames(counts) + f32(1e-9)
    return smoothed / smoothed.sum(axis=1, keepdims=True) + LEAST_WEIGHT


def normalised(scatter: Covariances) -> Covariances:
    """Definite, and with a determinant of 1, so that likelihoods depend on q alone."""
    size = scatter.shape[-1]
    power = np.einsum("...mm->...", scatter).real[..., None, None] / size
    loaded = scatter / (power + 1e-30) + _LOADING * np.eye(size)
    return np.asarray(loaded / np.linalg.det(loaded).real[..., None, None] ** (1 / size), complex)


def e_step(
    spectra: Floats, saliency: Floats, covariances: Covariances, weights: Floats, band: int
) -> Statistics:
    """The E step, with the sums of the M step.

    `saliency` is `(bins, frames)`: how much each point counts. `covariances` are `normalised`. The
    talkers' `weights` are `(bands, talkers, frames)` for every `band` bins, or one band for all.
    """
    (bins, size, _, frames), talkers = spectra.shape, covariances.shape[1]
    precisions = hermitian.pack(np.asarray(np.linalg.inv(covariances), complex))
    counts = np.zeros((-(-bins // band), talkers, frames), np.float32)
    scatter, variance = np.empty_like(precisions), np.empty((bins, talkers, frames), np.float32)
    given = (saliency, precisions, np.ascontiguousarray(weights, np.float32), band)

    def work(first: int, stop: int, spectra: Floats) -> None:
        products = np.empty((size, size, frames), np.float32)
        rows = np.empty((talkers + 1, frames), np.float32)
        _e_step(first, stop, spectra, *given, products, rows, counts, scatter, variance)

    over_bins(work, spectra, band=band)
    return Statistics(counts, hermitian.unpack(scatter), variance)


@kernel
def _e_step(
    first: int,
    stop: int,
    spectra: Floats,
    saliency: Floats,
    precisions: Floats,
    weights: Floats,
    band: int,
    products: Floats,
    rows: Floats,
    counts: Floats,
    scatter: Floats,
    variance: Floats,
) -> None:
    (_, size, _, frames), talkers = spectra.shape, precisions.shape[1]
    order, total = f32(size), rows[talkers]
    for k in range(first, stop):
        hermitian.outer(spectra[k], products)
        for n in range(talkers):
            q = variance[k, n]
            hermitian.trace_with(precisions[k, n], products, q)
            for t in range(frames):
                q[t] = max(q[t] / order, 1e-15)
        for t in range(frames):
            total[t] = 0.0
        for n in range(talkers):  # each likelihood q⁻ᴹ is taken over the first's, to stay in range
            prior, likely = weights[min(k // band, len(weights) - 1), n], rows[n]
            q, q_first = variance[k, n], variance[k, 0]
            for t in range(frames):
                likely[t] = prior[t] * fastmath.exp(order * fastmath.log(q_first[t] / q[t]))
                total[t] += likely[t]
        for n in range(talkers):
            q, row, count, salient = variance[k, n], rows[n], counts[k // band, n], saliency[k]
            for t in range(frames):
                posterior = max(row[t] / total[t], 1e-9)
                count[t] += salient[t] * posterior
                row[t] = salient[t] * posterior / q[t]
                q[t] *= posterior
            for i in range(size):
                for j in range(size):
                    product, added = products[i, j], 0.0
                    for t in range(frames):
                        added += row[t] * product[t]
                    scatter[k, n, i, j] = added
