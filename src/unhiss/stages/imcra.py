"""Improved minima controlled recursive averaging (Cohen 2003)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fast_gain import GainCurve, curve_gain, rayleigh_curve
from unhiss.dsp.fastmath import clip, exp, smooth
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import (
    LEAST_SNR,
    Frame,
    NoiseTracker,
    Step,
    bounded_ratio,
    power_ratio,
)
from unhiss.stages.settings import Count, Decibels, Fraction, Positive, Seconds

_MINIMUM_BIAS = f32(1.66)  # B_min
_ROUGH_LIMIT = f32(4.6)  # γ₀
_SOFT_LIMIT = f32(3)  # γ₁
_SMOOTHED_LIMIT = f32(1.67)  # ζ₀


@dataclass(frozen=True)
class Imcra(NoiseTracker):
    """Averages the power of each bin where two passes of minimum tracking find no speech.

    The minima span `windows` (U) stretches of `window_seconds`. The smoothing factors (α_s, α_d
    and the α of its own prior SNR) are per `quoted_hop` seconds.
    """

    power_smoothing: Fraction = 0.9
    smoothing: Fraction = 0.85
    prior_smoothing: Fraction = 0.92
    min_prior_db: Decibels = -18.0
    bias: Positive = 1.47
    windows: Count = 8
    window_seconds: Seconds = 0.12
    quoted_hop: Seconds = 0.008

    def start(self, frame: Frame) -> list[Step]:
        def minima() -> Minima:
            stored = np.zeros((self.windows, len(frame.power)), np.float32)
            return Minima(frame.filled(), frame.filled(), frame.filled(), stored)

        return [
            ImcraState(
                frame.per_hop(self.power_smoothing, self.quoted_hop),
                frame.per_hop(self.smoothing, self.quoted_hop),
                frame.per_hop(self.prior_smoothing, self.quoted_hop),
                power_ratio(self.min_prior_db),
                f32(self.bias),
                frame.hops(self.window_seconds),
                rayleigh_curve(beta=0),
                np.zeros(1, np.int64),
                minima(),
                minima(),
                frame.filled(1),
                *np.zeros((3, len(frame.power) + 2), np.float32),
            )
        ]


class Minima(NamedTuple):
    """A smoothed spectrum and its minimum over the recent past."""

    smoothed: Floats  # S
    overall: Floats  # S_min
    current: Floats  # S_sub
    stored: Floats  # (U, bins)


@inline
def _restart(minima: Minima, power: Floats) -> None:
    for k in range(len(power)):
        minima.smoothed[k] = power[k]
        minima.overall[k] = minima.current[k] = power[k]
    for u in range(len(minima.stored)):
        for k in range(len(power)):
            minima.stored[u, k] = power[k]


@inline
def _follow(minima: Minima, k: int, power: float, smoothing: float) -> None:
    minima.smoothed[k] = smoothed = smooth(minima.smoothed[k], power, smoothing)
    minima.overall[k] = min(minima.overall[k], smoothed)
    minima.current[k] = min(minima.current[k], smoothed)


@inline
def _close_window(minima: Minima, window: int) -> None:
    slot = minima.stored[window % len(minima.stored)]
    for k in range(len(slot)):
        slot[k] = minima.overall[k] = minima.current[k]
        minima.current[k] = minima.smoothed[k]
    for u in range(len(minima.stored)):
        for k in range(len(slot)):
            minima.overall[k] = min(minima.overall[k], minima.stored[u, k])


@inline
def _across_bins(padded: Floats, k: int) -> float:
    return 0.25 * padded[k] + 0.5 * padded[k + 1] + 0.25 * padded[k + 2]


@inline
def presence_given_absence(absence: float, prior_snr: float, posterior_snr: float) -> float:
    """The probability of speech, from the prior probability q that there is none."""
    nu = posterior_snr * prior_snr / (1.0 + prior_snr)
    return (1.0 - absence) / (1.0 - absence + absence * (1.0 + prior_snr) * exp(-nu))


class ImcraState(NamedTuple):
    power_smoothing: float
    smoothing: float
    prior_smoothing: float
    min_prior: float
    bias: float
    window_frames: int
    log_mmse: GainCurve
    age: NDArray[np.int64]
    rough: Minima
    refined: Minima
    last_speech_snr: Floats
    # These have a zero at each end, for smoothing across bins.
    power: Floats
    quiet: Floats  # I
    quiet_power: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        bins, rough, refined = len(frame.power), self.rough, self.refined
        if frame.primed[0]:
            _restart(rough, frame.noise_power)
            _restart(refined, frame.noise_power)

        for k in range(bins):
            self.power[k + 1] = frame.power[k]
        for k in range(bins):
            _follow(rough, k, _across_bins(self.power, k), self.power_smoothing)
        for k in range(bins):
            least = _MINIMUM_BIAS * rough.overall[k]
            quiet = (frame.power[k] < _ROUGH_LIMIT * least) & (
                rough.smoothed[k] < _SMOOTHED_LIMIT * least
            )
            self.quiet[k + 1] = 1.0 if quiet else 0.0
            self.quiet_power[k + 1] = self.quiet[k + 1] * frame.power[k]
        for k in range(bins):
            weight, held = _across_bins(self.quiet, k), refined.smoothed[k]
            mean = _across_bins(self.quiet_power, k) / max(weight, 0.25)
            _follow(refined, k, mean if weight > 0.0 else held, self.power_smoothing)

        for k in range(bins):
            least = _MINIMUM_BIAS * refined.overall[k]
            excess = bounded_ratio(frame.power[k], least)
            absence = clip((_SOFT_LIMIT - excess) / (_SOFT_LIMIT - 1.0), 0.0, 1.0)
            absence = absence if rough.smoothed[k] < _SMOOTHED_LIMIT * least else 0.0
            posterior = max(bounded_ratio(frame.power[k], frame.noise_power[k]), LEAST_SNR)
            prior = smooth(self.last_speech_snr[k], max(posterior - 1.0, 0.0), self.prior_smoothing)
            prior = max(prior, self.min_prior)
            gain = curve_gain(self.log_mmse, prior, posterior)
            self.last_speech_snr[k] = gain * gain * posterior
            frame.speech_presence[k] = presence_given_absence(absence, prior, posterior)
        for k in range(bins):
            step = (1.0 - self.smoothing) * (1.0 - frame.speech_presence[k])
            frame.noise_power[k] += step * (self.bias * frame.power[k] - frame.noise_power[k])

        self.age[0] += 1
        if self.age[0] % self.window_frames == 0:
            _close_window(rough, self.age[0] // self.window_frames)
            _close_window(refined, self.age[0] // self.window_frames)
