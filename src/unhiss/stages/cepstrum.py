"""The prior SNR by smoothing in the cepstrum (Breithaupt, Gerkmann and Martin 2008)."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unhiss.dsp.fastmath import exp, log, smooth
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import LEAST_POWER, MOST_SNR, Frame, PriorSnr, Step, power_ratio
from unhiss.stages.decision_directed import DecisionDirected
from unhiss.stages.settings import Decibels, Fraction, Positive, Seconds

_TOP_HZ = 8000
_PITCH_HZ = (70, 300)
_LOG_BIAS = f32(0.5 * np.euler_gamma)
# The paper counts quefrency in samples at 16 kHz.
_SAMPLE_SECONDS = 1 / 16_000
_COARSE, _ENVELOPE, _PITCH_REACH, _LOW_PASS = 2, 19, 2, 8


@dataclass(frozen=True)
class CepstrumSmoothed(PriorSnr):
    """Smooths the speech spectrum over time: its envelope and pitch little, all else strongly.

    The factors are per `quoted_hop` seconds. Above 8 kHz, where a voice has no harmonics to
    protect, the estimate is decision-directed.
    """

    coarse_smoothing: Fraction = 0.5
    envelope_smoothing: Fraction = 0.7
    smoothing: Fraction = 0.97
    pitch_smoothing: Fraction = 0.2
    recovery: Fraction = 0.96
    voicing_threshold: Positive = 0.2
    min_db: Decibels = -25.0
    quoted_hop: Seconds = 0.016

    def start(self, frame: Frame) -> list[Step]:
        bins = min(frame.bins_below(_TOP_HZ) + 1, len(frame.power))
        rate = 2 * float(frame.frequency[bins - 1])
        scale = rate * _SAMPLE_SECONDS
        profile = np.full(bins, frame.per_hop(self.smoothing, self.quoted_hop))
        profile[: round(_ENVELOPE * scale) + 1] = frame.per_hop(
            self.envelope_smoothing, self.quoted_hop
        )
        profile[: round(_COARSE * scale) + 1] = frame.per_hop(
            self.coarse_smoothing, self.quoted_hop
        )
        low_pass = np.hamming(max(round(_LOW_PASS * scale), 1))
        state = CepstrumState(
            _cosines(bins),
            profile,
            (low_pass / low_pass.sum()).astype(np.float32),
            int(rate / _PITCH_HZ[1]),
            min(int(rate / _PITCH_HZ[0]) + 1, bins - len(low_pass)),
            round(_PITCH_REACH * scale),
            f32(self.voicing_threshold),
            frame.per_hop(self.pitch_smoothing, self.quoted_hop),
            frame.per_hop(self.recovery, self.quoted_hop),
            power_ratio(self.min_db),
            *np.zeros((4, bins), np.float32),
        )
        return [*DecisionDirected(min_db=self.min_db).start(frame), state]


@functools.cache
def _cosines(bins: int) -> Floats:
    """The DFT of a real, even sequence as a matrix. It is its own inverse but for a factor."""
    weights = np.r_[1, np.full(bins - 2, 2), 1]
    angles = np.pi * np.outer(range(bins), range(bins)) / (bins - 1)
    return (np.cos(angles) * weights).astype(np.float32)


@inline
def _transform(cosines: Floats, values: Floats, scale: float, out: Floats) -> None:
    for n in range(len(out)):
        total = 0.0
        for k in range(len(values)):
            total += cosines[n, k] * values[k]
        out[n] = total * scale


class CepstrumState(NamedTuple):
    cosines: Floats
    profile: Floats
    low_pass: Floats
    first_pitch: int
    stop_pitch: int
    pitch_reach: int
    voicing_threshold: float
    pitch_smoothing: float
    recovery: float
    least: float
    smoothing: Floats
    spectrum: Floats
    cepstrum: Floats
    smoothed: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        bins, cepstrum = len(self.spectrum), self.cepstrum
        for k in range(bins):
            speech = frame.noise_power[k] * max(frame.posterior_snr[k] - 1.0, 1e-3)
            self.spectrum[k] = log(max(speech, LEAST_POWER))
        _transform(self.cosines, self.spectrum, 0.5 / f32(bins - 1), cepstrum)

        pitch, peak = 0, self.voicing_threshold
        for n in range(self.first_pitch, self.stop_pitch):
            height = 0.0
            for tap in range(len(self.low_pass)):
                height += self.low_pass[tap] * cepstrum[n + tap - len(self.low_pass) // 2]
            if height > peak and cepstrum[1] > 0.0:
                pitch, peak = n, height

        is_first = self.smoothed[0] == 0.0
        for n in range(bins):
            kept = 0.0 if is_first else self.recovery
            self.smoothing[n] = smooth(self.smoothing[n], self.profile[n], kept)
            if pitch and abs(n - pitch) <= self.pitch_reach:
                self.smoothing[n] = self.pitch_smoothing
            kept = 0.0 if is_first else self.smoothing[n]
            self.smoothed[n] = smooth(self.smoothed[n], cepstrum[n], kept)

        _transform(self.cosines, self.smoothed, 1.0, self.spectrum)
        for k in range(bins):
            prior = exp(self.spectrum[k] + _LOG_BIAS - log(frame.noise_power[k]))
            frame.prior_snr[k] = min(max(prior, self.least), MOST_SNR)
