"""Windowed frames of a pair of signals, with the analyses that several measures share."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.samples import Doubles
from unhiss.measures.bands import critical_band_filters
from unhiss.measures.lpc import LinearPrediction
from unhiss.measures.signals import DIGITAL_SILENCE, Signal, blocks, peak

EPSILON = 2.0**-52
_BLOCK_FRAMES = 256


class Frames:
    """A block of frames. Arrays are `(2, frames, ...)`: clean, then processed."""

    def __init__(self, samples: Doubles, rate: int) -> None:
        self.samples = samples
        self.rate = rate
        self._fft_size = 1 << (2 * samples.shape[-1] - 1).bit_length()

    @cached_property
    def magnitudes(self) -> Doubles:
        """Magnitude spectra, without the Nyquist bin."""
        from scipy import fft

        return np.abs(fft.rfft(self.samples, self._fft_size)[..., :-1])

    @cached_property
    def prediction(self) -> LinearPrediction:
        return LinearPrediction(self.samples, order=10 if self.rate < 10_000 else 16)

    def in_bands(self, exponent: int) -> Doubles:
        """The magnitudes to this power, through the 25 critical-band filters."""
        filters = critical_band_filters(self.rate, self._fft_size)
        return self.magnitudes[..., : len(filters)] ** exponent @ filters


def hann_30_ms(rate: int) -> Doubles:
    """The window of Hu & Loizou (2008), which has no zeros at its ends."""
    return np.hanning((3 * rate + 50) // 100 + 2)[1:-1]


def hamming_20_ms(rate: int) -> Doubles:
    """The window of Ma & Loizou (2011)."""
    return np.hamming((2 * rate + 50) // 100)


def frame_blocks(clean: Signal, processed: Signal, rate: int, window: Doubles) -> Iterator[Frames]:
    """Frames a quarter of a window apart, less those that are silent in both signals."""
    width, hop = len(window), len(window) // 4
    silence = (DIGITAL_SILENCE * peak(clean)) ** 2 * (window @ window)
    step = _BLOCK_FRAMES * hop
    for pair in zip(blocks(clean, step, width), blocks(processed, step, width), strict=True):
        count = (len(pair[0]) - width) // hop  # one fewer than fit, as published scores have it
        if count <= 0:
            return
        samples = sliding_window_view(np.stack(pair) + EPSILON, width, axis=1)
        samples = samples[:, : count * hop : hop] * window
        is_heard = (np.vecdot(samples, samples) > silence).any(axis=0)
        if is_heard.any():
            yield Frames(samples if is_heard.all() else samples[:, is_heard], rate)
