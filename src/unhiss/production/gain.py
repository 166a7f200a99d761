"""The processors that set the level: a planned gain, and a ceiling on true peaks."""

import numpy as np

from unhiss.audio import Limiter
from unhiss.audio.limiter import _STEPS_PER_DB
from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Audio, Floats
from unhiss.production.loudness import CEILING_DB, RELEASE_DB_PER_SECOND

_CHUNK = 2048  # samples, which stay in the cache


class Gain:
    """Goes in a straight line from each of `gains` to the next, over `cell` samples."""

    latency = 0

    def __init__(self, gains: Floats, cell: int, channels: int) -> None:
        self._gains, self._channels, self._position = gains, channels, 0
        self._along = np.arange(cell, dtype=np.float32) / np.float32(cell)

    def process(self, block: Floats) -> Floats:
        if not len(block):
            return block
        first, skip = divmod(self._position, len(self._along))
        self._position += len(block)
        cells = np.arange(first, self._position // len(self._along) + 2)
        knots = self._gains.take(cells, mode="clip")[:, None]
        gain = (knots[:-1] + np.diff(knots, axis=0) * self._along).reshape(-1, 1)
        return block * gain[skip : skip + len(block)]

    def flush(self) -> Floats:
        return np.zeros((0, self._channels), np.float32)


class TruePeakLimiter(Limiter):
    """With the search between the samples compiled, which would else cost as much as denoising."""

    def __init__(self, rate: int, channels: int) -> None:
        super().__init__(rate, channels, ceiling_db=CEILING_DB, true_peak=True)
        self._taps = np.array(self._interpolators, np.float32)
        self._release = round(RELEASE_DB_PER_SECOND * _STEPS_PER_DB / rate)

    def _peaks(self, samples: Audio) -> Audio:
        peaks = np.zeros(len(samples) - 2 * self._reach, np.float32)
        for channel in np.ascontiguousarray(samples.T):
            _raise_to_true_peaks(channel, self._taps, np.empty(_CHUNK, np.float32), peaks)
        return peaks[:, None]


@kernel
def _raise_to_true_peaks(samples: Floats, taps: Floats, between: Floats, peaks: Floats) -> None:
    for start in range(0, len(peaks), len(between)):
        part = peaks[start : start + len(between)]
        on = samples[start + taps.shape[1] // 2 :]
        for n in range(len(part)):
            part[n] = max(part[n], abs(on[n]))
        for phase in range(len(taps)):
            between[:] = 0.0
            for k in range(taps.shape[1]):
                tap, shifted = taps[phase, k], samples[start + k :]
                for n in range(len(part)):
                    between[n] += tap * shifted[n]
            for n in range(len(part)):
                part[n] = max(part[n], abs(between[n]))
