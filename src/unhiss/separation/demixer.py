"""Demixing matrices while they are fitted, and the filters that they become."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.samples import Floats
from unhiss.errors import SettingError
from unhiss.separation import wiener
from unhiss.separation.framing import Framing
from unhiss.separation.spectra import (
    Matrices,
    adjoint,
    covariance,
    diagonal,
    on_bins,
    product,
    through,
    transform,
    white_noise,
    whitener,
)

_LOADING = 1e-6  # keeps covariances definite, as the least power does in an empty band
_LEAST_POWER = 1e-14
_UNKNOWN_NOISE = 0.01  # of a bin's power, in each microphone alone


@dataclass(frozen=True)
class Filters:
    """`(bins, talkers, microphones)`: each talker as the first microphone hears them."""

    framing: Framing
    matrices: Matrices

    def apply(self, samples: Floats) -> Floats:
        spectra = transform(self.framing.analyse(samples), self.matrices)
        return self.framing.synthesise(spectra, len(samples))


class Demixer:
    """y = Wx in every bin, with an output near unit power for each talker.

    `variance` is what the prior expects of the outputs, with a row for every `band` bins, and
    `noise` is the covariance of the noise in them. The rows to `start` from and the microphones'
    `noise` may come from any framing.
    """

    def __init__(
        self,
        samples: Floats,
        framing: Framing,
        talkers: int,
        start: Matrices | None = None,
        noise: Matrices | None = None,
    ) -> None:
        self.framing, self.talkers, channels = framing, talkers, samples.shape[1]
        self.microphones = framing.analyse(samples)
        mixture = covariance(self.microphones)
        loading = white_noise(mixture, _LOADING)
        self.mixture = mixture + loading
        noise = loading if noise is None else loading + on_bins(noise, framing.bins)
        start = np.eye(talkers, channels, dtype=complex)[None] if start is None else start
        rows = on_bins(start, framing.bins)
        if channels > talkers:
            rows = _within_speech(rows, self.mixture, noise)
        self.matrices = rows / np.sqrt(diagonal(through(rows, self.mixture)))
        self.outputs = transform(self.microphones, self.matrices)
        self.noise = through(self.matrices, noise)
        self.expect(np.ones((1, talkers, self.outputs.shape[3]), np.float32), framing.bins)

    def expect(self, variance: Floats, band: int) -> None:
        _, talkers, _, frames = self.outputs.shape
        shape = (-(-self.framing.bins // max(band, 1)), talkers, frames)
        if band < 1 or np.shape(variance) != shape:  # the kernels would read past its end
            raise SettingError(f"the prior's variances must be {shape}, not {np.shape(variance)}")
        self.variance, self.band = np.ascontiguousarray(variance, np.float32), band

    def measure(self, width: int) -> tuple[Floats, Floats]:
        """Each talker's power without the noise, and their Wiener gain, summed over bands."""
        return wiener.measure(self.outputs, self.noise, self.variance, self.band, width)

    def swap(self, bins: NDArray[np.intp], i: int, j: int) -> None:
        """Exchange two outputs in these bins."""
        for array in (self.outputs, self.matrices, self.noise, self.noise.swapaxes(1, 2)):
            array[bins, i], array[bins, j] = array[bins, j], array[bins, i]

    def filters(self) -> Filters:
        """Scaled by the outputs' least-squares share in the first microphone.

        For a square W that is the first row of its inverse (Murata et al. 2001).
        """
        among = through(self.matrices, self.mixture)
        among += _LEAST_POWER * np.eye(self.talkers)
        shares = np.linalg.solve(among, product(self.matrices, self.mixture[..., :1]))
        return Filters(self.framing, shares.conj() * self.matrices)

    def separated(self, length: int) -> Floats:
        """`(samples, talkers)` for the first `length` of the samples that it was given."""
        return self.framing.synthesise(transform(self.microphones, self.filters().matrices), length)


def _within_speech(rows: Matrices, mixture: Matrices, noise: Matrices) -> Matrices:
    """The nearest rows that use only the components with the most power over the noise."""
    whitening = whitener(noise + white_noise(mixture, _UNKNOWN_NOISE))
    power, vectors = np.linalg.eigh(through(whitening, mixture))
    best = slice(-rows.shape[1], None)
    components = adjoint(vectors[..., best] / np.sqrt(power[:, None, best])) @ whitening
    mixing = rows @ mixture @ adjoint(components)
    # The nudge keeps the rows apart where those that were given miss a component.
    nudge = 1e-4 * np.linalg.norm(mixing, axis=2, keepdims=True) * np.eye(rows.shape[1])
    return (mixing + nudge) @ components
