"""A whole stretch of several channels as spectra, laid out for kernels that work bin by bin."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy.fft

from unhiss.cores import usable_cores
from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, Stft, Window, fast_length, window_shape

_BATCH_SAMPLES = 1 << 15


@dataclass(frozen=True)
class Framing:
    """Frames of `hops` hops, under the same window before and after the transform.

    The window has unit energy, so that steady noise has the same power under any framing.
    `padding` is the length of the transform over that of the frame.
    """

    rate: int
    hop: int
    hops: int = 2
    window: Window = "sqrt-hann"
    padding: int = 1

    @staticmethod
    def of(seconds: float, rate: int, hops: int = 2) -> "Framing":
        return Framing(rate, fast_length(seconds * rate / hops), hops)

    @property
    def size(self) -> int:
        return self.hop * self.hops

    @property
    def bins(self) -> int:
        return self.size * self.padding // 2 + 1

    def bins_in(self, hertz: float) -> int:
        return round(hertz * self.size * self.padding / self.rate)

    def frames_in(self, seconds: float) -> int:
        return max(round(seconds * self.rate / self.hop), 1)

    def analyse(self, samples: Floats) -> Floats:
        """`(samples, channels)` as spectra."""
        stft, (length, channels) = _stft(self), samples.shape
        count = max(-(-length // self.hop), 1) + self.hops - 1
        padded = np.pad(samples.T, ((0, 0), (stft.overlap, count * self.hop - length))).T
        spectra = np.empty((self.bins, channels, 2, count), np.float32)
        with scipy.fft.set_workers(usable_cores()):
            for channel, first in self._batches(channels, count):
                part = padded[first * self.hop : (first + self._batch) * self.hop + stft.overlap]
                _split(stft.analyse(part[:, channel, None])[:, 0], channel, first, spectra)
        return spectra

    def synthesise(self, spectra: Floats, length: int) -> Floats:
        """The first `length` samples of the inverse of `analyse`."""
        stft, (_, channels, _, count) = _stft(self), spectra.shape
        samples = np.zeros((channels, max(count * self.hop, length) + stft.overlap), np.float32)
        with scipy.fft.set_workers(usable_cores()):
            for channel, first in self._batches(channels, count):
                rows = np.empty((min(self._batch, count - first), self.bins), np.complex64)
                _join(spectra, channel, first, rows)
                part = stft.synthesise(rows[:, None])[:, 0]
                samples[channel, first * self.hop :][: len(part)] += part
        return samples.T[stft.overlap :][:length]

    def _batches(self, channels: int, count: int) -> Iterable[tuple[int, int]]:
        return itertools.product(range(channels), range(0, count, self._batch))

    @property
    def _batch(self) -> int:
        """Frames to transform at once. Each core's sixteen fill a line of the cache."""
        return max(_BATCH_SAMPLES // self.size // 16, 1) * 16 * usable_cores()


@functools.lru_cache(maxsize=16)
def _stft(framing: Framing) -> Stft:
    shape = window_shape(framing.window, framing.size)
    return Stft.of(shape / np.linalg.norm(shape), shape, framing.hop, framing.padding)


@kernel
def _split(rows: Spectra, channel: int, first: int, spectra: Floats) -> None:
    for k in range(rows.shape[1]):
        re, im = spectra[k, channel, 0, first:], spectra[k, channel, 1, first:]
        for t in range(len(rows)):
            re[t], im[t] = rows[t, k].real, rows[t, k].imag


@kernel
def _join(spectra: Floats, channel: int, first: int, rows: Spectra) -> None:
    for k in range(rows.shape[1]):
        re, im = spectra[k, channel, 0, first:], spectra[k, channel, 1, first:]
        for t in range(len(rows)):
            rows[t, k] = complex(re[t], im[t])
