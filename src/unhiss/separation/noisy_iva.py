"""The default way to fit: IVA that knows of the noise, from short frames to long.

Short frames are many, so they settle who is who. Long frames span the room's echo, so they
cancel the other talker far more deeply, but are too few to find the order alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.clustering import first_filters
from unhiss.separation.demixer import Demixer, Filters
from unhiss.separation.framing import Framing
from unhiss.separation.iva import Fitting
from unhiss.separation.noise import noise_covariance
from unhiss.separation.permutation import align
from unhiss.separation.spectra import Matrices, across_bins, power_of
from unhiss.separation.updates import Pairwise
from unhiss.stages.settings import Range

_SHORT_SECONDS = 0.032
_MIDDLE_SECONDS = 0.128
_SPEECH_HZ = 4000
_TRUST_HZ = 2000
_LEAST_FRAMES = 7  # end to end, in the recording

_BAND_BINS = 4
_SETTLING_HZ = (8000, 8000, 8000, 1000, 400, 200, 100, 30)
_ALIGNED_HZ = (30,)
_REFINING_HZ = (16, 8, 8)
_SETTLING_FLOOR, _REFINING_FLOOR = 0.005, 0.02  # of a talker's mean power


@dataclass(frozen=True)
class NoisyIva(Fitting):
    """The last frames are `longest` seconds, or as long as the recording has room for."""

    longest: Annotated[float, Range(_MIDDLE_SECONDS, 2)] = 0.512

    def fit(self, samples: Floats, rate: int, talkers: int) -> Demixer:
        start, noise = _first_guess(samples, rate, talkers)
        demixer = Demixer(samples, Framing.of(_MIDDLE_SECONDS, rate), talkers, start, noise)
        _descend(demixer, _SETTLING_HZ, _SETTLING_FLOOR)
        align(demixer)
        _descend(demixer, _ALIGNED_HZ, _REFINING_FLOOR)
        start = demixer.matrices
        del demixer  # before the next takes as much memory
        seconds = np.clip(samples.shape[1] / rate / _LEAST_FRAMES, _MIDDLE_SECONDS, self.longest)
        demixer = Demixer(samples, Framing.of(seconds, rate), talkers, start, noise)
        _descend(demixer, _REFINING_HZ, _REFINING_FLOOR)
        return demixer

    def follow(self, block: Floats, filters: Filters, anchor: Floats) -> Floats:
        """Refit, as people move. The anchor holds the place of whoever is silent meanwhile."""
        noise = _listen(block, filters.framing.rate)[2]
        samples, talkers = np.concatenate([block, anchor], axis=1), filters.matrices.shape[1]
        demixer = Demixer(samples, filters.framing, talkers, filters.matrices, noise)
        _descend(demixer, _REFINING_HZ, _REFINING_FLOOR)
        return demixer.separated(block.shape[1])


def _listen(samples: Floats, rate: int) -> tuple[Framing, Floats, Matrices]:
    """The short framing, its spectra, and the noise in them."""
    framing = Framing.of(_SHORT_SECONDS, rate)
    spectra = framing.analyse(samples)
    power = power_of(spectra).sum(axis=1, keepdims=True)
    return framing, spectra, noise_covariance(spectra, power, framing.bins_in(_TRUST_HZ))


def _first_guess(samples: Floats, rate: int, talkers: int) -> tuple[Matrices, Matrices]:
    framing, spectra, noise = _listen(samples, rate)
    return first_filters(spectra, noise, talkers, framing.bins_in(_SPEECH_HZ)), noise


def _descend(demixer: Demixer, reaches_hz: Iterable[float], floor: float) -> None:
    """A step for each reach, expecting each band to rise and fall with those within it."""
    for hertz in reaches_hz:
        reach = round(demixer.framing.bins_in(hertz) / _BAND_BINS)
        power, gain = (across_bins(sums, reach) for sums in demixer.measure(_BAND_BINS))
        # MacKay's update: the bins that stand above the noise speak for those that do not.
        demixer.expect(power / gain + f32(floor), _BAND_BINS)
        Pairwise().improve(demixer)
