"""A multichannel Wiener filter for any number of talkers (Duong, Vincent and Gribonval 2010).

The microphones x have the covariance C = Σ vR, over talkers with a variance v at each point and a
spatial covariance R in each bin. What the microphones hear of one talker is then vRC⁻¹x.
"""

import numpy as np

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.separation import hermitian
from unhiss.separation.cacgmm import Covariances
from unhiss.separation.spectra import Matrices, transform
from unhiss.separation.threads import over_bins

_LEAST_VARIANCE = f32(1e-14)


def source_images(
    spectra: Floats, covariances: Covariances, variance: Floats, beams: Matrices, steps: int
) -> Floats:
    """Each talker's spectra, through their row of `beams`: `(bins, talkers, microphones)`.

    `variance` is `(bins, talkers, frames)`. It is first improved in place by `steps`
    multiplicative updates, none of which lowers the likelihood.
    """
    (_, size, _, frames), packed = spectra.shape, hermitian.pack(covariances)
    np.maximum(variance, _LEAST_VARIANCE, out=variance)
    solved = np.empty_like(spectra)

    def work(first: int, stop: int, spectra: Floats) -> None:
        inverse, products = np.empty((2, size, size, frames), np.float32)
        traces = np.empty((2, frames), np.float32)
        _solve(first, stop, spectra, packed, variance, steps, inverse, products, traces, solved)

    over_bins(work, spectra)
    talkers = transform(solved, np.einsum("knm,knmj->knj", beams, covariances))
    talkers *= variance[:, :, None]
    return talkers


@kernel
def _solve(
    first: int,
    stop: int,
    spectra: Floats,
    covariances: Floats,
    variance: Floats,
    steps: int,
    inverse: Floats,
    products: Floats,
    traces: Floats,
    solved: Floats,
) -> None:
    """u = C⁻¹x, after each step of v ← v √(uᴴRu / tr(C⁻¹R))."""
    (_, size, _, frames), talkers = spectra.shape, variance.shape[1]
    heard, expected = traces[0], traces[1]
    for k in range(first, stop):
        for step in range(steps + 1):
            for i in range(size):
                for j in range(size):
                    into = inverse[i, j]
                    for t in range(frames):
                        into[t] = 0.0
                    for n in range(talkers):
                        factor, v = covariances[k, n, i, j], variance[k, n]
                        for t in range(frames):
                            into[t] += factor * v[t]
            hermitian.invert(inverse)
            hermitian.multiply(inverse, spectra[k], solved[k])
            if step == steps:
                break
            hermitian.outer(solved[k], products)
            for n in range(talkers):
                hermitian.trace_with(covariances[k, n], products, heard)
                hermitian.trace_with(covariances[k, n], inverse, expected)
                v = variance[k, n]
                for t in range(frames):
                    v[t] = max(v[t] * np.sqrt(max(heard[t] / expected[t], 0.0)), _LEAST_VARIANCE)
