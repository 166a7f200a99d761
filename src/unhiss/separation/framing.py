"""A short-time Fourier transform of a whole stretch of several channels."""

import functools
from dataclasses import dataclass

import numpy as np
import scipy.fft

from unhiss.cores import usable_cores
from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, Window, fast_length, window_shape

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

    def analyse(self, samples: Floats) -> Floats:
        """`(channels, samples)` as spectra."""
        channels, length = samples.shape
        count = max(-(-length // self.hop), 1) + self.hops - 1
        spectra = np.empty((self.bins, channels, 2, count), np.float32)
        frames = np.zeros((self._batch, self.size * self.padding), np.float32)
        for channel, sound in enumerate(np.ascontiguousarray(samples)):
            for first in range(0, count, self._batch):
                batch = frames[: count - first]
                _cut(sound, (first + 1) * self.hop - self.size, self.hop, _windows(self)[0], batch)
                _split(scipy.fft.rfft(batch, workers=usable_cores()), channel, first, spectra)
        return spectra

    def synthesise(self, spectra: Floats, length: int) -> Floats:
        """The first `length` samples of the inverse of `analyse`."""
        _, channels, _, count = spectra.shape
        samples = np.zeros((channels, length), np.float32)
        rows = np.empty((self._batch, self.bins), np.complex64)
        for channel, sound in enumerate(samples):
            for first in range(0, count, self._batch):
                batch = rows[: count - first]
                _join(spectra, channel, first, batch)
                frames = scipy.fft.irfft(batch, self.size * self.padding, workers=usable_cores())
                _add(frames, (first + 1) * self.hop - self.size, self.hop, _windows(self)[1], sound)
        return samples

    @property
    def _batch(self) -> int:
        """Frames to transform at once. Each core's sixteen fill a line of the cache."""
        return max(_BATCH_SAMPLES // self.size // 16, 1) * 16 * usable_cores()


@functools.lru_cache(maxsize=16)
def _windows(framing: Framing) -> tuple[Floats, Floats]:
    """For analysis, and the one for synthesis that undoes it."""
    shape = window_shape(framing.window, framing.size)
    window = (shape / np.linalg.norm(shape)).astype(np.float32)
    parts = window.reshape(framing.hops, framing.hop)
    return window, (parts / np.sum(parts**2, axis=0)).ravel()


@kernel
def _cut(sound: Floats, start: int, hop: int, window: Floats, frames: Floats) -> None:
    for t in range(len(frames)):
        at = start + t * hop
        lead, part = max(-at, 0), sound[max(at, 0) : at + len(window)]
        frames[t] = 0.0
        weights, into = window[lead:], frames[t, lead:]
        for n in range(len(part)):
            into[n] = part[n] * weights[n]


@kernel
def _add(frames: Floats, start: int, hop: int, window: Floats, sound: Floats) -> None:
    for t in range(len(frames)):
        at = start + t * hop
        lead, into = max(-at, 0), sound[max(at, 0) : at + len(window)]
        weights, frame = window[lead:], frames[t, lead:]
        for n in range(len(into)):
            into[n] += frame[n] * weights[n]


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
