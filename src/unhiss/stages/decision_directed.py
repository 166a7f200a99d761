"""The decision-directed prior SNR, and its variants."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from unhiss.dsp.fast_gain import GainCurve, curve_gain, rayleigh_curve
from unhiss.dsp.fastmath import clip, copy, smooth
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import Frame, PriorSnr, Step, power_ratio
from unhiss.stages.settings import Decibels, Fraction, Hertz, Range, Seconds

_ONLY_NOISE, _SURELY_SPEECH = f32(0.3), f32(0.7)  # speech presence, averaged over bins


@dataclass(frozen=True)
class DecisionDirected(PriorSnr):
    """Mostly the SNR of the last frame's output (Ephraim and Malah 1984).

    `smoothing` is per `quoted_hop` seconds, and is rescaled to the hop in use.
    """

    smoothing: Fraction = 0.98
    min_db: Decibels = -25.0
    quoted_hop: Seconds = 0.008

    def start(self, frame: Frame) -> list[Step]:
        smoothing = frame.per_hop(self.smoothing, self.quoted_hop)
        return [DecisionDirectedState(smoothing, power_ratio(self.min_db))]


class DecisionDirectedState(NamedTuple):
    smoothing: float
    least: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.power)):
            excess = max(frame.posterior_snr[k] - 1.0, 0.0)
            prior = smooth(frame.last_speech_snr[k], excess, self.smoothing)
            frame.prior_snr[k] = max(prior, self.least)


@dataclass(frozen=True)
class FirstPassDirected(DecisionDirected):
    """Feeds back the MMSE amplitude, Parchami et al.'s first pass, and not the method's output.

    The prior SNR is then the same whatever the gain.
    """

    def start(self, frame: Frame) -> list[Step]:
        smoothing, least = frame.per_hop(self.smoothing, self.quoted_hop), power_ratio(self.min_db)
        return [FirstPassState(smoothing, least, rayleigh_curve(beta=1), frame.filled(1))]


class FirstPassState(NamedTuple):
    smoothing: float
    least: float
    mmse: GainCurve
    last_snr: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.power)):
            posterior = frame.posterior_snr[k]
            prior = smooth(self.last_snr[k], max(posterior - 1.0, 0.0), self.smoothing)
            frame.prior_snr[k] = prior = max(prior, self.least)
            gain = curve_gain(self.mmse, prior, posterior)
            self.last_snr[k] = gain * gain * posterior


@dataclass(frozen=True)
class TwoStep(DecisionDirected):
    """The SNR that the decision-directed Wiener gain leaves, with no lag (Plapous et al. 2006)."""

    def start(self, frame: Frame) -> list[Step]:
        return [*super().start(frame), SecondStep(power_ratio(self.min_db))]


class SecondStep(NamedTuple):
    least: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.power)):
            wiener = frame.prior_snr[k] / (1.0 + frame.prior_snr[k])
            frame.prior_snr[k] = max(wiener * wiener * frame.posterior_snr[k], self.least)


@dataclass(frozen=True)
class PresenceDirected(DecisionDirected):
    """Smoothing falls to `speech_smoothing` where speech is present over `span_hz`.

    Noise seldom rises in many bins at once, so onsets are followed without more musical noise.
    There the least ξ also rises to `speech_min_db`. Elsewhere γ is lowered by `pause_margin_db`,
    which evens out the noise that is left. The frame's own estimate of ξ is γ − `subtraction`.
    """

    speech_smoothing: Fraction = 0.9
    span_hz: Hertz = 500.0
    speech_min_db: Decibels = -120.0
    pause_margin_db: Annotated[float, Range(0, 20)] = 0.0
    subtraction: Fraction = 1.0

    def start(self, frame: Frame) -> list[Step]:
        reach = min(round(self.span_hz / frame.frequency[1] / 2), (len(frame.power) - 1) // 2)
        frame.last_speech_snr[:] = 0  # a first word will be followed like any onset
        window = np.ones(2 * reach + 1, np.float32)
        padded = np.zeros(len(frame.power) + 2 * reach, np.float32)
        return [
            PresenceDirectedState(
                frame.per_hop(self.smoothing, self.quoted_hop),
                frame.per_hop(self.speech_smoothing, self.quoted_hop),
                power_ratio(self.min_db),
                power_ratio(max(self.speech_min_db, self.min_db)),
                power_ratio(-self.pause_margin_db),
                f32(self.subtraction),
                padded,
                np.reciprocal(np.convolve(frame.filled(1), window, "same"), dtype=np.float32),
                frame.filled(),
            )
        ]


class PresenceDirectedState(NamedTuple):
    smoothing: float
    speech_smoothing: float
    least: float
    speech_least: float
    pause_scale: float
    subtraction: float
    padded: Floats
    per_neighbour: Floats
    presence: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        _sum_neighbours(frame.speech_presence, self.padded, self.presence)
        for k in range(len(frame.power)):
            presence = self.presence[k] * self.per_neighbour[k]
            speech = clip((presence - _ONLY_NOISE) / (_SURELY_SPEECH - _ONLY_NOISE), 0.0, 1.0)
            smoothing = smooth(self.speech_smoothing, self.smoothing, speech)
            frame.posterior_snr[k] *= smooth(1.0, self.pause_scale, speech)
            excess = max(frame.posterior_snr[k] - self.subtraction, 0.0)
            prior = smooth(frame.last_speech_snr[k], excess, smoothing)
            frame.prior_snr[k] = max(prior, smooth(self.speech_least, self.least, speech))


@inline
def _sum_neighbours(values: Floats, padded: Floats, sums: Floats) -> None:
    """Over as many on each side as `padded` has zeros there, four at a time."""
    span = len(padded) - len(values) + 1
    copy(values, padded[span // 2 :])
    copy(padded[: len(sums)], sums)
    for first in range(1, span - 3, 4):
        a, b, c, d = padded[first:], padded[first + 1 :], padded[first + 2 :], padded[first + 3 :]
        for k in range(len(sums)):
            sums[k] += (a[k] + b[k]) + (c[k] + d[k])
    if span % 4 == 3:
        a, b = padded[span - 2 :], padded[span - 1 :]
        for k in range(len(sums)):
            sums[k] += a[k] + b[k]
