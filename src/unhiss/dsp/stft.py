"""A streaming short-time Fourier transform that scales each bin and adds the frames back up."""

import functools
from collections.abc import Callable
from typing import Literal

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from unhiss.dsp.fastmath import clip
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Doubles, Floats, joined

Window = Literal["sqrt-hann", "hann", "hamming"]
Spectra = NDArray[np.complex64]

_BATCH_SAMPLES = 131_072  # of frames at once: enough to hide Python's cost, and still in the cache
_OFFSET_FRAMES = f32(100)


class Stft:
    """Filters `(channels, samples)` by gains that depend on each frame's power spectrum.

    All channels get the same gains, so that a talker stays where they were. What the gains take
    away is subtracted from the input, so a gain of 1 returns it exactly. Each frame's mean is
    taken out before the transform, lest a DC offset leak into every bin. `offset_gain` of the
    lasting offset stays, and the rest of the mean gets the first bin's gain.
    """

    def __init__(
        self, size: int, hop: int, window: Window, channels: int, offset_gain: float = 0.0
    ) -> None:
        self.size, self.hop = size, hop
        self._analysis, self._synthesis = _windows(window, size, hop)
        self._offset_loss = f32(1 - offset_gain)
        self._offsets = np.zeros((channels, 2), np.float32)  # the mean so far, and its weight
        self._held = np.zeros((channels, size - hop), np.float32)
        self._overlap = np.zeros_like(self._held)
        self._padding = size - hop

    def filter(self, block: Floats, gains_for: Callable[[Floats], Floats]) -> Floats:
        """The samples that `block` completes, given a function of `(frames, bins)` power.

        The output has no delay, but its end trails the input's by up to `size - 1` samples.
        """
        channels, overlap = self._overlap.shape
        samples = joined([self._held, block])
        count = (samples.shape[1] - overlap) // self.hop
        done = count * self.hop
        removed = np.zeros((channels, done + overlap), np.float32)
        removed[:, :overlap] = self._overlap
        batch = max(_BATCH_SAMPLES // (self.size * channels), 4)
        for first in range(0, count, batch):
            self._filter_frames(
                samples, first * self.hop, min(batch, count - first), gains_for, removed
            )
        self._held, self._overlap = samples[:, done:].copy(), removed[:, done:].copy()
        padding = min(self._padding, done)
        self._padding -= padding
        output = removed[:, padding:done]
        return np.subtract(samples[:, padding:done], output, out=output)

    def power(self, samples: Floats) -> Floats:
        """The `(frames, bins)` power of the whole frames in `samples`, apart from the stream."""
        count = max((samples.shape[1] - self.size) // self.hop + 1, 0)
        return self._analyse(samples.copy(), 0, count)[2]

    def _analyse(self, samples: Floats, start: int, count: int) -> tuple[Spectra, Floats, Floats]:
        frames = np.empty((count, len(samples), self.size), np.float32)
        means = np.empty(frames.shape[:2], np.float32)
        _cut_frames(samples, start, self.hop, self._analysis, frames, means)
        spectra = scipy.fft.rfft(frames)
        power = np.zeros((count, spectra.shape[2]), np.float32)
        _add_power(spectra, power)
        return spectra, means, power

    def _filter_frames(
        self,
        samples: Floats,
        start: int,
        count: int,
        gains_for: Callable[[Floats], Floats],
        removed: Floats,
    ) -> None:
        spectra, means, power = self._analyse(samples, start, count)
        gains = gains_for(power)
        _keep_what_is_removed(spectra.view(np.float32), gains)
        _keep_removed_means(means, gains, self._offsets, self._offset_loss)
        frames = scipy.fft.irfft(spectra, self.size)
        _overlap_add(
            frames, means, self._analysis, self._synthesis, samples, start, self.hop, removed
        )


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


@functools.cache
def _windows(name: Window, size: int, hop: int) -> tuple[Floats, Floats]:
    """The analysis window, of unit sum, and the synthesis window that undoes it."""
    analysis = window_shape(name, size)
    synthesis = analysis if name == "sqrt-hann" else np.ones(size)
    analysis = analysis / analysis.sum()
    synthesis = synthesis / np.tile((analysis * synthesis).reshape(-1, hop).sum(0), size // hop)
    return analysis.astype(np.float32), synthesis.astype(np.float32)


@inline
def _support(frame: Floats) -> tuple[int, int]:
    """The part of a frame that is left without the digital silence at its ends."""
    first, stop = 0, len(frame)
    while first < stop and frame[first] == 0.0:
        first += 1
    while stop > first and frame[stop - 1] == 0.0:
        stop -= 1
    return first, stop


@kernel
def _cut_frames(
    samples: Floats, start: int, hop: int, window: Floats, frames: Floats, means: Floats
) -> None:
    count, channels, size = frames.shape
    for t in range(count):
        for channel in range(channels):
            frame = samples[channel, start + t * hop : start + t * hop + size]
            first, stop = _support(frame)
            sound, weights, cut = frame[first:stop], window[first:stop], frames[t, channel]
            total, weight = 0.0, 1e-30
            for n in range(len(sound)):
                # The window squared leaks far less of a low voice into the mean.
                total += sound[n] * weights[n] * weights[n]
                weight += weights[n] * weights[n]
            means[t, channel] = mean = total / weight
            inside = cut[first:stop]
            for n in range(len(sound)):
                inside[n] = (sound[n] - mean) * weights[n]
            for n in range(first):
                cut[n] = 0.0
            for n in range(stop, size):
                cut[n] = 0.0


@kernel
def _add_power(spectra: Spectra, power: Floats) -> None:
    count, channels, bins = spectra.shape
    for t in range(count):
        for channel in range(channels):
            for k in range(bins):
                y = spectra[t, channel, k]
                power[t, k] += y.real * y.real + y.imag * y.imag


@kernel
def _keep_what_is_removed(parts: Floats, gains: Floats) -> None:
    for t in range(len(parts)):
        for channel in range(parts.shape[1]):
            for k in range(gains.shape[1]):
                loss = 1.0 - gains[t, k]
                parts[t, channel, 2 * k] *= loss
                parts[t, channel, 2 * k + 1] *= loss


@kernel
def _keep_removed_means(means: Floats, gains: Floats, offsets: Floats, offset_loss: float) -> None:
    for t in range(len(means)):
        for channel in range(len(offsets)):
            mean, (offset, weight) = means[t, channel], offsets[channel]
            if mean != 0.0:
                offsets[channel, 1] = weight = min(weight + 1.0, _OFFSET_FRAMES)
                offsets[channel, 0] = offset = offset + (mean - offset) / weight
            wander = clip(mean - offset, -abs(mean), abs(mean))  # a quiet frame gains nothing
            means[t, channel] = offset_loss * (mean - wander) + (1.0 - gains[t, 0]) * wander


@kernel
def _overlap_add(
    frames: Floats,
    means: Floats,
    analysis: Floats,
    synthesis: Floats,
    samples: Floats,
    start: int,
    hop: int,
    out: Floats,
) -> None:
    count, channels, size = frames.shape
    for t in range(count):
        at = start + t * hop
        for channel in range(channels):
            # Nothing spreads past the input's support, so zeros stay zeros.
            first, stop = _support(samples[channel, at : at + size])
            frame, into = frames[t, channel, first:], out[channel, at + first : at + stop]
            mean, before, after = means[t, channel], analysis[first:], synthesis[first:]
            for n in range(len(into)):
                into[n] += (frame[n] + mean * before[n]) * after[n]
