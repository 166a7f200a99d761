"""What the network sees of each frame: four numbers for each of 128 bands, none tied to level."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import clip, exp, log, smooth
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import Frame, bounded_ratio

# In bins of about 31 Hz: one a band up to 2 kHz, 56 bands from there to 8 kHz, and 8 to 20 kHz.
BAND_EDGES = np.concatenate(
    [np.arange(64), np.geomspace(64, 256, 57)[:-1].round(), np.geomspace(256, 640, 9).round()]
).astype(np.int64)
BANDS = len(BAND_EDGES) - 1
SINGLE_BINS = 64
FEATURES = 4
POSTERIOR, PRIOR, SHAPE, CHANGE = range(FEATURES)
SCALE = f32(0.25)  # per neper of power

_MEMORY_SECONDS = 1.5
_PRIOR_SMOOTHING = f32(0.92)
_EMPTY = f32(1e-9)  # of the running level: a band under this counts as having nothing in it


def band_edges(bins: int) -> NDArray[np.int64]:
    """The edges at a rate with so many bins. Bands past half the rate are empty."""
    return np.minimum(BAND_EDGES, bins - 1)


@inline
def _band_means(values: Floats, edges: NDArray[np.int64], out: Floats) -> None:
    single = min(SINGLE_BINS, edges[-1])
    for band in range(single):
        out[band] = values[band]
    for band in range(single, BANDS):
        total = 0.0
        k, stop = np.uint64(edges[band]), np.uint64(edges[band + 1])
        width = max(f32(stop - k), 1.0)
        while k < stop:
            total += values[k]
            k += np.uint64(1)
        out[band] = total / width


class Features(NamedTuple):
    """Fills `values`, `(FEATURES, BANDS)`, with logarithms of power ratios.

    They are the classical posterior and decision-directed prior SNR, the band against the running
    level of the whole, and the band against its own running level.
    """

    values: Floats
    edges: NDArray[np.int64]
    memory: float
    running: Floats  # the weight of the past, and the mean log of the frame's power
    power: Floats
    noise_power: Floats
    last_speech_snr: Floats
    mean_log_power: Floats

    @staticmethod
    def start(frame: Frame) -> "Features":
        return Features(
            np.zeros((FEATURES, BANDS), np.float32),
            band_edges(len(frame.power)),
            frame.per_hop(1 / math.e, _MEMORY_SECONDS),
            np.zeros(2, np.float32),
            *np.zeros((4, BANDS), np.float32),
        )

    @kernel
    def step(self, frame: Frame) -> None:
        _band_means(frame.power, self.edges, self.power)
        _band_means(frame.noise_power, self.edges, self.noise_power)
        total = 0.0
        for k in range(min(len(frame.power), 640)):
            total += frame.power[k]
        self.running[0] = self.memory * self.running[0] + 1.0
        kept = 1.0 - 1.0 / self.running[0]
        self.running[1] = level = smooth(self.running[1], log(total), kept)
        empty = max(_EMPTY * exp(level), 1e-30)

        for band in range(BANDS):
            power = self.power[band] + empty
            posterior = clip(bounded_ratio(power, self.noise_power[band] + empty), 1e-3, 1e6)
            prior = smooth(self.last_speech_snr[band], max(posterior - 1.0, 0.0), _PRIOR_SMOOTHING)
            prior = max(prior, 0.01)
            self.last_speech_snr[band] = (prior / (1.0 + prior)) ** 2 * posterior
            self.power[band], self.noise_power[band] = log(power), log(posterior)
            self.values[PRIOR, band] = SCALE * log(prior)
        for band in range(BANDS):
            log_power = self.power[band]
            self.mean_log_power[band] = mean = smooth(self.mean_log_power[band], log_power, kept)
            self.values[POSTERIOR, band] = SCALE * self.noise_power[band]
            self.values[SHAPE, band] = SCALE * (log_power - level + 8.0)
            self.values[CHANGE, band] = SCALE * (log_power - mean)
