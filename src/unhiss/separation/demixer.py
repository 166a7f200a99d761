"""Demixing matrices while they are fitted, and the filters that they become."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Floats
from unhiss.separation import wiener
from unhiss.separation.framing import Framing
from unhiss.separation.spectra import Matrices, adjoint, covariance, diagonal, on_bins, through, transform

_SPARE_OUTPUTS = 2  # each further one costs time, and needs more speech to fit
_LOADING = 1e-6  # keeps covariances definite, as the least power does in an empty band
_LEAST_POWER = 1e-14


@dataclass(frozen=True)
class Filters:
    """`(bins, talkers, microphones)`: each talker as the first microphone hears them."""

    framing: Framing
    matrices: Matrices

    def apply(self, samples: Floats) -> Floats:
        spectra = transform(self.framing.analyse(samples), self.matrices)
        return self.framing.synthesise(spectra, samples.shape[1])


class Demixer:
    """y = Wx in every bin, with outputs kept near unit power.

    The first `talkers` outputs are speech. Spare microphones give up to two more, which stand for
    the steady background (as in OverIVA, Scheibler and Ono 2019). `variance` is what the prior
    expects of each output, with a row for every `band` bins; `noise` is the covariance of the
    noise in the outputs. `start` and the microphones' `noise` may come from any framing.
    """

    def __init__(
        self,
        samples: Floats,
        framing: Framing,
        talkers: int,
        start: Matrices | None = None,
        noise: Matrices | None = None,
    ) -> None:
        self.framing, self.talkers = framing, talkers
        self.microphones = framing.analyse(samples)
        self.mixture = covariance(self.microphones)
        loading = _LOADING * diagonal(self.mixture).sum(axis=1, keepdims=True) + _LEAST_POWER
        self.mixture += loading * np.eye(len(samples))
        start = np.eye(talkers, len(samples), dtype=complex)[None] if start is None else start
        rows = on_bins(start, framing.bins)
        if len(samples) > talkers:
            rows = _with_background(rows, self.mixture)
        self.set_matrices(rows / np.sqrt(diagonal(through(rows, self.mixture))))
        noise = np.zeros_like(self.mixture) if noise is None else on_bins(noise, framing.bins)
        self.noise = through(self.matrices, noise)
        self.expect(np.ones((1, talkers, self.outputs.shape[3]), np.float32), framing.bins)

    def set_matrices(self, matrices: Matrices) -> None:
        self.matrices = np.ascontiguousarray(matrices)
        self.outputs = transform(self.microphones, matrices)

    def expect(self, variance: Floats, band: int) -> None:
        """Take the talkers' variances from a prior."""
        self.variance = np.ones((len(variance), *self.outputs.shape[1::2]), np.float32)
        self.variance[:, : self.talkers], self.band = variance, band

    def measure(self, width: int) -> tuple[Floats, Floats]:
        """Each talker's power without the noise, and their Wiener gain, summed over bands."""
        return wiener.measure(
            self.outputs, self.noise, self.variance, self.band, width, self.talkers
        )

    def swap(self, bins: NDArray[np.intp], i: int, j: int) -> None:
        """Exchange two outputs in these bins."""
        for array in (self.outputs, self.matrices, self.noise, self.noise.swapaxes(1, 2)):
            array[bins, i], array[bins, j] = array[bins, j], array[bins, i]

    def filters(self) -> Filters:
        """Projected back on the first microphone (Murata et al. 2001)."""
        rows = self.matrices
        is_square = rows.shape[1] == rows.shape[2]
        mixing = np.linalg.inv(rows) if is_square else np.linalg.pinv(rows)
        return Filters(self.framing, (mixing[:, 0, :, None] * rows)[:, : self.talkers])

    def separated(self, length: int) -> Floats:
        """`(talkers, samples)` for the first `length` of the samples that it was given."""
        return self.framing.synthesise(transform(self.microphones, self.filters().matrices), length)


def _with_background(rows: Matrices, mixture: Matrices) -> Matrices:
    """`rows` within the strongest principal components, then rows uncorrelated with them."""
    talkers = rows.shape[1]
    power, components = (part[..., -talkers - _SPARE_OUTPUTS :] for part in np.linalg.eigh(mixture))
    size = np.sqrt(np.abs(power))[:, None]
    white = rows @ (components * size)
    background = adjoint(np.linalg.qr(adjoint(white), mode="complete").Q)[:, talkers:]
    return np.concatenate([white, background], axis=1) @ adjoint(components / size)
