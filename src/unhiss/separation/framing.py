"""A short-time Fourier transform of a whole stretch of several channels."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra, Window, fast_length
from unhiss.separation.threads import cores

_BATCH_SAMPLES = 1 << 17  # of frames at once, for each core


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
        lead, window = self.size - self.hop, self._analysis()
        count = max(-(-length // self.hop), 1) + self.hops - 1
        spectra = np.empty((self.bins, channels, 2, count), np.float32)
        for channel in range(channels):
            padded = np.pad(samples[channel], (lead, count * self.hop - length))
            frames = sliding_window_view(padded, self.size)[:: self.hop]
            for batch in self._batches(count):
                rows = scipy.fft.rfft(
                    frames[batch] * window, self.size * self.padding, -1, workers=cores()
                )
                _split(rows, channel, batch.start, spectra)
        return spectra

    def synthesise(self, spectra: Floats, length: int) -> Floats:
        """The inverse of `analyse`."""
        _, channels, _, count = spectra.shape
        window = self._analysis().reshape(self.hops, self.hop)
        window /= np.sum(window**2, axis=0)
        hops = np.zeros((channels, count + self.hops - 1, self.hop), np.float32)
        for channel in range(channels):
            for batch in self._batches(count):
                rows = np.empty((batch.stop - batch.start, self.bins), np.complex64)
                _join(spectra, channel, batch.start, rows)
                frames = scipy.fft.irfft(rows, self.size * self.padding, workers=cores())
                parts = frames[:, : self.size].reshape(-1, *window.shape) * window
                for n in range(self.hops):
                    hops[channel, batch.start + n : batch.stop + n] += parts[:, n]
        return hops.reshape(channels, -1)[:, self.size - self.hop :][:, :length]

    def _analysis(self) -> Floats:
        hann = np.sin(np.pi * (np.arange(self.size) + 0.5) / self.size) ** 2
        window = {"sqrt-hann": np.sqrt(hann), "hann": hann, "hamming": 0.08 + 0.92 * hann}
        return (window[self.window] / np.linalg.norm(window[self.window])).astype(np.float32)

    def _batches(self, count: int) -> list[slice]:
        step = max(_BATCH_SAMPLES * cores() // self.size // 16, 1) * 16
        return [slice(first, min(first + step, count)) for first in range(0, count, step)]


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
