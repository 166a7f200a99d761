"""Where the sound ends, whatever the sample rate claims."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.samples import Doubles, Floats
from unhiss.dsp.stft import fast_length

_FRAME_SECONDS, _HOP_SECONDS = 0.02, 0.04
_VOICE_HZ = (250, 3000)
_EMPTY_DB = 65  # under the voice's band
_LOWEST_CLIFF_HZ = 2500  # below this, a formant falls as steeply
_CLIFF_DB, _CLIFF_TO_FLOOR_DB, _EDGE_DB = 28, 13, 15
_STEADY_DB = 1.5  # of the swing, over that of Gaussian noise
_LINE_BINS = 5  # a narrower peak is a whistle, and says nothing of the band


class BandwidthMeter:
    """Looks for the lowest cliff in the long-term spectrum above which nothing comes back.

    The network's own frames will not do, as their window leaks more than an empty band holds.
    """

    def __init__(self, rate: int) -> None:
        size = fast_length(max(_FRAME_SECONDS * rate, 64))
        self._window, self._hop = np.kaiser(size, 12).astype(np.float32), round(_HOP_SECONDS * rate)
        self._frequency = np.fft.rfftfreq(size, 1 / rate)
        self._sums, self._frames = np.zeros((2, len(self._frequency))), 0

    def add(self, samples: Floats) -> None:
        frames = sliding_window_view(samples, len(self._window))[:: self._hop]
        amplitudes = np.abs(scipy.fft.rfft(frames * self._window))
        self._sums += amplitudes.sum(axis=0), np.square(amplitudes, dtype=float).sum(axis=0)
        self._frames += len(frames)

    def hertz(self) -> float:
        amplitude, power = self._sums / self._frames + 1e-150
        levels = _without_lines(10 * np.log10(power))
        swings = _without_lines(10 * np.log10(np.pi / 4 * power / amplitude**2))
        ceiling, most_swing = (np.maximum.accumulate(x[::-1])[::-1] for x in (levels, swings))

        bins = np.arange(len(levels))
        first, last, above = (np.minimum(bins * k, bins[-1]).astype(int) for k in (0.8, 0.92, 1.1))
        sums = np.r_[0, levels.cumsum()]
        below = (sums[last + 1] - sums[first]) / (last + 1 - first)
        needed = np.where(most_swing[above] < _STEADY_DB, _CLIFF_TO_FLOOR_DB, _CLIFF_DB)
        is_cliff = (below - ceiling[above] > needed) & (self._frequency > _LOWEST_CLIFF_HZ)
        voice = levels[slice(*np.searchsorted(self._frequency, _VOICE_HZ))].max(
            initial=levels.min()
        )
        least = voice - _EMPTY_DB
        if is_cliff.any():
            at = is_cliff.argmax()
            least = max(least, below[at] - _EDGE_DB, (below[at] + ceiling[above[at]]) / 2)
        return float(self._frequency[ceiling >= least][-1])


def _without_lines(levels: Doubles) -> Doubles:
    padded = np.pad(levels, _LINE_BINS, "edge")
    return np.median(sliding_window_view(padded, 2 * _LINE_BINS + 1), axis=1)
