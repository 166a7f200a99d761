"""Waveform amplitude distribution analysis (Kim and Stern 2008), as a baseline."""

import functools

import numpy as np
import scipy.special

from unhiss.dsp.samples import Doubles, Floats
from unhiss.snr.estimate import Reading, decibels, speech_part
from unhiss.snr.margins import Margins

SNRS_DB = np.arange(-20.0, 101.0)
_SHAPE = 0.4  # of the Gamma distribution of speech amplitudes
_FLOOR = 1e-10  # of the peak
_FAR = 12.0  # an amplitude that unit noise no longer carries across zero


class WadaEstimator:
    """Reads Λ = ln E|z| − E ln|z| for each channel, and pools the energies that it implies."""

    def __init__(self, channels: int, margins: Margins) -> None:
        self._margins = margins
        self._sums = np.zeros((3, channels))  # of |z|, ln|z| and z²
        self._count = 0

    def add(self, chunk: Floats) -> None:
        size = np.abs(chunk)
        size = np.maximum(size, np.float32(_FLOOR * float(size.max()) + 1e-37))
        self._sums += [part.sum(axis=1, dtype=float) for part in (size, np.log(size), size**2)]
        self._count += chunk.shape[1]

    def reading(self) -> Reading:
        size, log_size, power = self._sums / self._count
        snrs_db = np.interp(np.log(size) - log_size, table(), SNRS_DB)
        speech, noise = (power @ [speech_part(s * db) for db in snrs_db] for s in (1, -1))
        db = decibels(speech) - decibels(noise)
        return Reading(db, *self._margins.around(db))


@functools.cache
def table() -> Doubles:
    """Λ at each of `SNRS_DB`, for Gamma speech in unit Gaussian noise, integrated over ln m."""
    m = np.exp(np.arange(-60, 16, 0.1))
    mean_size = np.sqrt(2 / np.pi) * np.exp(-(m**2) / 2) + m * scipy.special.erf(m / np.sqrt(2))
    # z² is non-central χ², which is a Poisson mixture of central ones.
    j, rate = np.arange(200)[:, None], np.minimum(m, _FAR) ** 2 / 2
    poisson = np.exp(np.maximum(j * np.log(rate) - rate - scipy.special.gammaln(j + 1), -700))
    near = (np.log(2) + (poisson * scipy.special.digamma(j + 0.5)).sum(axis=0)) / 2
    mean_log = np.where(m < _FAR, near, np.log(m) - 1 / (2 * m**2))

    scaled = m / np.sqrt(10 ** (SNRS_DB[:, None] / 10) / (_SHAPE * (_SHAPE + 1)))
    density = scaled**_SHAPE * np.exp(-scaled)
    density /= density.sum(axis=1, keepdims=True)
    return np.log(density @ mean_size) - density @ mean_log
