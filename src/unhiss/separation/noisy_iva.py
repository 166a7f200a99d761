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
from unhiss.separation.demixer import Demixer
from unhiss.separation.framing import Framing
from unhiss.separation.initialisation import initial_demixing
from unhiss.separation.iva import Fitting
from unhiss.separation.permutation import align
from unhiss.separation.spectra import Matrices, across_bins
from unhiss.separation.updates import Pairwise
from unhiss.stages.settings import Range

_MIDDLE_SECONDS = 0.128
_LEAST_FRAMES = 7  # end to end, in the recording
_AMPLE_FRAMES = 48  # enough to mend the order of bins too

_BAND_BINS = 4
_LEAST_GAIN = f32(1e-6)
_SETTLING_HZ = (8000, 8000, 8000, 800, 200, 100, 30)
_ALIGNED_HZ = (30,)
_REORDERING_HZ = (1000, 200, 50)
_REFINING_HZ = (16, 8, 8)
_SETTLING_FLOOR, _REFINING_FLOOR = 0.005, 0.02  # of a talker's mean power


@dataclass(frozen=True)
class NoisyIva(Fitting):
    """The last frames are `longest` seconds, or as long as the recording has room for."""

    longest: Annotated[float, Range(_MIDDLE_SECONDS, 2)] = 0.512

    def fit(self, samples: Floats, rate: int, talkers: int) -> Demixer:
        start, noise = initial_demixing(samples, rate, talkers)
        start = _settled(samples, rate, start, noise).matrices
        return _refined(Demixer(samples, self._framing(samples, rate), talkers, start, noise))

    def _framing(self, samples: Floats, rate: int) -> Framing:
        seconds = len(samples) / rate / _LEAST_FRAMES
        return Framing.of(np.clip(seconds, _MIDDLE_SECONDS, self.longest), rate)


def _refined(demixer: Demixer) -> Demixer:
    if demixer.outputs.shape[3] > _AMPLE_FRAMES:
        _descend(demixer, _REORDERING_HZ, _REFINING_FLOOR)
    _descend(demixer, _REFINING_HZ, _REFINING_FLOOR)
    return demixer


def _settled(samples: Floats, rate: int, start: Matrices, noise: Matrices) -> Demixer:
    demixer = Demixer(samples, Framing.of(_MIDDLE_SECONDS, rate), start.shape[1], start, noise)
    _descend(demixer, _SETTLING_HZ, _SETTLING_FLOOR)
    align(demixer)
    _descend(demixer, _ALIGNED_HZ, _REFINING_FLOOR)
    return demixer


def _descend(demixer: Demixer, reaches_hz: Iterable[float], floor: float) -> None:
    """A step for each reach, expecting each band to rise and fall with those within it."""
    for hertz in reaches_hz:
        reach = round(demixer.framing.bins_in(hertz) / _BAND_BINS)
        power, gain = (across_bins(sums, reach) for sums in demixer.measure(_BAND_BINS))
        # MacKay's update: the bins that stand above the noise speak for those that do not.
        demixer.expect(np.divide(power, gain + _LEAST_GAIN) + f32(floor), _BAND_BINS)
        Pairwise().improve(demixer)
