"""Linear-predictive features of 30 ms frames, 10 ms apart."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.lpc import cepstrum, levinson
from unhiss.dsp.samples import Doubles, Floats
from unhiss.errors import AudioError
from unhiss.stages.settings import Fraction, Range, Settings

FeatureName = Literal["cepstrum", "lsf", "reflection", "combined"]
COMBINED: tuple[FeatureName, ...] = ("cepstrum", "lsf", "reflection")

RATE = 8_000  # the classifiers' SNR is that of the band this rate holds
_FRAME_SECONDS, _HOP_SECONDS = 0.030, 0.010
_PADDED_SECONDS = 0.032


@dataclass(frozen=True)
class LpFeatures(Settings):
    """`order` numbers that describe the all-pole model of each frame's spectrum up to `top_hz`.

    The autocorrelation comes from that part of the spectrum alone (selective linear prediction),
    so nothing is resampled. At 8 kHz, 4000 Hz is the textbook analysis. The default stops where
    anti-aliasing filters start, as their slope would look like a change in the noise. `emphasis`
    is the μ of the pre-emphasis filter 1 − μz⁻¹, which the paper does not mention.

    `combined` is all three kinds, one under another.
    """

    name: FeatureName = "cepstrum"
    order: Annotated[int, Range(2, 16)] = 12
    top_hz: Annotated[float, Range(1000, RATE / 2)] = 3600.0
    emphasis: Fraction = 0.95

    @property
    def parts(self) -> list["LpFeatures"]:
        """Each kind that has models of its own."""
        names = COMBINED if self.name == "combined" else (self.name,)
        return [replace(self, name=name) for name in names]

    def of(self, samples: Floats, rate: int) -> Floats:
        """`(order, frames)` features of `(channels, samples)`."""
        return self.from_correlation(self.correlation(*frame_power(samples, rate)))

    def correlation(self, power: Floats, bin_hz: float) -> Doubles:
        """Lags 0 to `order`, `(order + 1, frames)`, of `(frames, bins)` power."""
        cosines = _cosines(self.order, round(self.top_hz / bin_hz), self.emphasis)
        return cosines @ power[:, : cosines.shape[1]].T

    def from_correlation(self, correlation: Doubles) -> Floats:
        if self.name == "combined":
            return np.vstack([part.from_correlation(correlation) for part in self.parts])
        predictor, reflection, _ = levinson(correlation)
        if self.name == "reflection":
            return reflection.astype(np.float32)
        convert = cepstrum if self.name == "cepstrum" else line_spectral_frequencies
        return convert(predictor).astype(np.float32)


def frame_power(samples: Floats, rate: int) -> tuple[Floats, float]:
    """`(frames, bins)` power, summed over channels, and the width of a bin in hertz.

    A frame's bins add up to its mean square.
    """
    if rate < RATE:
        raise AudioError(f"the classifiers need a rate of {RATE} Hz or more; use the auto method")
    size, hop = round(_FRAME_SECONDS * rate), round(_HOP_SECONDS * rate)
    padded = scipy.fft.next_fast_len(math.ceil(_PADDED_SECONDS * rate), real=True)
    if samples.shape[1] < size:
        return np.zeros((0, padded // 2 + 1), np.float32), rate / padded
    window = np.hamming(size).astype(np.float32)
    window *= np.sqrt(2 / (padded * (window @ window)))
    frames = sliding_window_view(samples, size, axis=1)[:, ::hop]
    power = sum(np.abs(scipy.fft.rfft(channel * window, padded)) ** 2 for channel in frames)
    return np.asarray(power), rate / padded


def line_spectral_frequencies(predictor: Doubles) -> Doubles:
    """In radians, rising: where the phase of the all-pass z⁻ᵖ⁻¹ A(1/z) / A(z) passes each −kπ."""
    order = len(predictor)
    inverse = np.vstack([np.ones(predictor.shape[1]), -predictor]).T.astype(np.float32)
    grid = np.linspace(0, np.pi, 257)
    phase = np.angle(scipy.fft.rfft(inverse, 2 * (len(grid) - 1)))
    # A stable predictor's phase turns by far less than π between neighbours on this grid.
    half_turns = ((order + 1) * grid + 2 * np.unwrap(phase)) / np.pi
    crossings = [np.interp(np.arange(1, order + 1), turns, grid) for turns in half_turns]
    return np.reshape(crossings, (-1, order)).T


@functools.cache
def _cosines(order: int, top_bin: int, emphasis: float) -> Doubles:
    """The inverse transform of a one-sided power spectrum, through the pre-emphasis filter."""
    cosines = np.cos(np.pi * np.outer(np.arange(order + 1), np.arange(top_bin + 1)) / top_bin)
    response = 1 + emphasis**2 - 2 * emphasis * cosines[1]
    response[[0, -1]] /= 2
    return cosines * response
