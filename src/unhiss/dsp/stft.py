"""The short-time Fourier transform. Samples are `(samples, channels)`, and spectra are
`(frames, channels, bins)`."""

import functools
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Doubles, Floats

Window = Literal["sqrt-hann", "hann", "hamming"]
Spectra = NDArray[np.complex64]


@dataclass(frozen=True, eq=False)
class Stft:
    """Frames under `window`, a `hop` apart. `padding` is the transform's length over theirs."""

    hop: int
    window: Floats
    synthesis_window: Floats
    padding: int = 1

    @staticmethod
    def of(window: Doubles, synthesis_shape: Doubles, hop: int, padding: int = 1) -> "Stft":
        """With the synthesis window of that shape which undoes `window` exactly."""
        overlap = np.tile((window * synthesis_shape).reshape(-1, hop).sum(0), len(window) // hop)
        synthesis = synthesis_shape / overlap
        return Stft(hop, window.astype(np.float32), synthesis.astype(np.float32), padding)

    @property
    def size(self) -> int:
        return len(self.window)

    @property
    def overlap(self) -> int:
        """The samples that a frame shares with the next."""
        return len(self.window) - self.hop

    def analyse(self, samples: Floats) -> Spectra:
        """The spectra of the whole frames in `samples`."""
        return self.transform(self.cut(samples))

    def synthesise(self, spectra: Spectra) -> Floats:
        """The inverse of `analyse`, but for the `overlap` at each end, which lacks frames."""
        tail = np.zeros((self.overlap, spectra.shape[1]), np.float32)
        return np.concatenate(self.overlap_add(self.invert(spectra), tail))

    def cut(self, samples: Floats) -> Floats:
        """The whole frames in `samples`, under the window: `(frames, channels, size)`."""
        count = max((len(samples) - self.overlap) // self.hop, 0)
        frames = np.empty((count, samples.shape[1], self.size), np.float32)
        _cut(np.ascontiguousarray(samples.T), self.hop, self.window, frames)
        return frames

    def transform(self, frames: Floats) -> Spectra:
        return scipy.fft.rfft(frames, self.size * self.padding)

    def invert(self, spectra: Spectra) -> Floats:
        return scipy.fft.irfft(spectra, self.size * self.padding)

    def overlap_add(self, frames: Floats, tail: Floats) -> tuple[Floats, Floats]:
        """The samples that `frames` finish, after the `tail` of those before, and their own."""
        rows = np.zeros((frames.shape[1], len(frames) * self.hop + self.overlap), np.float32)
        rows[:, : self.overlap] = tail.T
        _overlap_add(frames, self.hop, self.synthesis_window, rows)
        return rows.T[: -self.overlap], rows.T[-self.overlap :]


@functools.cache
def fast_length(samples: float) -> int:
    """The nearest length with no prime factor above 5."""
    whole = max(round(samples), 1)
    below = scipy.fft.prev_fast_len(whole, real=True)
    above = scipy.fft.next_fast_len(whole, real=True)
    return int(below if samples - below < above - samples else above)


def window_shape(name: Window, size: int) -> Doubles:
    """Sampled at the middle of each step, so that no end is zero."""
    hann = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    return {"sqrt-hann": np.sqrt(hann), "hann": hann, "hamming": 0.08 + 0.92 * hann}[name]


def power_of(spectra: Spectra) -> Floats:
    """`(frames, bins)`, summed over the channels."""
    power = np.empty((len(spectra), spectra.shape[2]), np.float32)
    _sum_power(spectra, power)
    return power


@kernel
def _cut(rows: Floats, hop: int, window: Floats, frames: Floats) -> None:
    for t in range(len(frames)):
        for channel in range(len(rows)):
            samples, frame = rows[channel, t * hop :], frames[t, channel]
            for n in range(len(window)):
                frame[n] = samples[n] * window[n]


@kernel
def _overlap_add(frames: Floats, hop: int, window: Floats, rows: Floats) -> None:
    for t in range(len(frames)):
        for channel in range(len(rows)):
            samples, frame = rows[channel, t * hop :], frames[t, channel]
            for n in range(len(window)):
                samples[n] += frame[n] * window[n]


@kernel
def _sum_power(spectra: Spectra, power: Floats) -> None:
    for t in range(len(spectra)):
        for channel in range(spectra.shape[1]):
            for k in range(spectra.shape[2]):
                y, before = spectra[t, channel, k], power[t, k] if channel else 0.0
                power[t, k] = before + y.real * y.real + y.imag * y.imag
