"""Rules that choose α, β and the prior's shape c for each frame and bin.

Equation numbers are those of Parchami, Zhu, Champagne and Plourde 2015.
"""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np

from unhiss.dsp.fastmath import clip, log
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import LEAST_SNR, Frame, Stage, Step, bounded_ratio
from unhiss.stages.settings import Fraction, Hertz, Positive, Range

Exponent = Annotated[float, Range(-100, 100)]

_DECIBELS_PER_NEPER = f32(10 / np.log(10))


class Rule(Stage):
    def lowest(self) -> float:
        """The least value that the rule gives, to check against the domain of the gain."""
        return 1.0


class AlphaRule(Rule):
    """Sets `alpha`."""


class BetaRule(Rule):
    """Sets `beta`."""


class ShapeRule(Rule):
    """Sets `shape`."""


@dataclass(frozen=True)
class PeakWeighted(AlphaRule):
    """Eq. 10: α follows the rough amplitude, where that is `threshold` of its peak or more."""

    uses_masking: ClassVar[bool] = True
    peak: Exponent = 0.55
    threshold: Fraction = 0.25

    def lowest(self) -> float:
        return min(self.peak, 0)

    def start(self, frame: Frame) -> list[Step]:
        return [PeakWeightedState(f32(self.peak), f32(self.threshold))]


class PeakWeightedState(NamedTuple):
    peak: float
    threshold: float

    @kernel
    def step(self, frame: Frame) -> None:
        largest = 1e-30
        for k in range(len(frame.alpha)):
            largest = max(largest, frame.rough_amplitude[k])
        for k in range(len(frame.alpha)):
            share = frame.rough_amplitude[k] / largest
            frame.alpha[k] = self.peak * share if share >= self.threshold else 0.0


@dataclass(frozen=True)
class FrequencyWeighted(AlphaRule):
    """α is `low` up to `knee_hz`, then linear to `high` at `top_hz` (Plourde and Champagne 2008).

    Their α is this one divided by −2.
    """

    low: Exponent = -1.0
    high: Exponent = -1.8
    knee_hz: Hertz = 2000.0
    top_hz: Hertz = 8000.0

    def lowest(self) -> float:
        return min(self.low, self.high)

    def start(self, frame: Frame) -> list[Step]:
        corners = [self.knee_hz, self.top_hz]
        frame.alpha[:] = np.interp(frame.frequency, corners, [self.low, self.high])
        return []


@dataclass(frozen=True)
class Cochlear(BetaRule):
    """Eq. 12: β goes from `low` at 0 Hz to `high` at `top_hz`, along the cochlea's place map.

    The defaults fall, as in Plourde and Champagne 2008. As printed, eq. 12 rises from 0.2 to 1.
    """

    low: Positive = 1.0
    high: Positive = 0.2
    place_hz: Positive = 16.54
    top_hz: Positive = 8000.0

    def lowest(self) -> float:
        return min(self.low, self.high)

    def values(self, frequency: Floats) -> Floats:
        place = np.log1p(frequency / self.place_hz) / np.log1p(self.top_hz / self.place_hz)
        return (self.low + (self.high - self.low) * np.minimum(place, 1)).astype(np.float32)

    def start(self, frame: Frame) -> list[Step]:
        frame.beta[:] = self.values(frame.frequency)
        return []


@dataclass(frozen=True)
class FrameSnr(BetaRule):
    """β rises with the frame's SNR in dB (You, Koh and Rahardja 2005)."""

    offset: Exponent = 1.75
    per_db: Exponent = 0.25
    low: Exponent = 0.001
    high: Exponent = 4.0

    def lowest(self) -> float:
        return min(self.low, self.high)

    def start(self, frame: Frame) -> list[Step]:
        return [FrameSnrState(*map(f32, (self.offset, self.per_db, self.low, self.high)))]


@inline
def _frame_snr_db(frame: Frame) -> float:
    speech, noise = 0.0, 0.0
    for k in range(len(frame.power)):
        excess = max(math.sqrt(frame.posterior_snr[k]) - 1.0, 0.0)
        speech += excess * excess * frame.noise_power[k]
        noise += frame.noise_power[k]
    return _DECIBELS_PER_NEPER * log(max(bounded_ratio(speech, noise), LEAST_SNR))


class FrameSnrState(NamedTuple):
    offset: float
    per_db: float
    low: float
    high: float

    @kernel
    def step(self, frame: Frame) -> None:
        beta = clip(self.offset + self.per_db * _frame_snr_db(frame), self.low, self.high)
        for k in range(len(frame.beta)):
            frame.beta[k] = beta


@dataclass(frozen=True)
class Masked(BetaRule):
    """Eq. 11: β rises with the frame's SNR and the masking threshold (You, Koh and Rahardja 2006).

    The equation has no bounds; `low` and `high` supply them.
    """

    uses_masking: ClassVar[bool] = True
    d0: Exponent = 0.942
    d1: Exponent = 0.121
    d2: Exponent = 0.981
    d3: Exponent = 0.187
    d4: Exponent = -6.7
    low: Annotated[float, Range(0, 100)] = 0.001
    high: Positive = 4.0

    def lowest(self) -> float:
        return 0.0

    def weights(self, frame: Frame) -> Floats:
        return frame.filled(1)

    def start(self, frame: Frame) -> list[Step]:
        d = tuple(map(f32, (self.d0, self.d1, self.d2, self.d3, self.d4)))
        return [MaskedBetaState(d, f32(self.low), f32(self.high), self.weights(frame))]


@dataclass(frozen=True)
class MaskedCochlear(Masked):
    """Eq. 13: eq. 11 times eq. 12, over the middle of eq. 12's range."""

    cochlear: Cochlear = Cochlear()

    def weights(self, frame: Frame) -> Floats:
        middle = (self.cochlear.low + self.cochlear.high) / 2
        return self.cochlear.values(frame.frequency) / f32(middle)


class MaskedBetaState(NamedTuple):
    d: tuple[float, ...]
    low: float
    high: float
    weights: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        d, snr = self.d, _frame_snr_db(frame)
        unmasked, per_threshold = d[0] + d[1] * snr, d[2] + d[3] * max(snr - d[4], 0.0)
        for k in range(len(frame.beta)):
            beta = clip(unmasked + per_threshold * frame.masking[k], self.low, self.high)
            frame.beta[k] = beta * self.weights[k]


@dataclass(frozen=True)
class SnrAdaptive(ShapeRule):
    """Eq. 22 and 23: c goes from `low` to `high` as the frame's mean ξ nears its largest.

    The paper does not say on which `scale`. On a linear one, a single strong bin sets the range.
    """

    low: Positive = 1.0
    high: Positive = 3.0
    scale: Literal["linear", "decibels"] = "linear"

    def lowest(self) -> float:
        return min(self.low, self.high)

    def start(self, frame: Frame) -> list[Step]:
        is_log = self.scale == "decibels"
        return [SnrAdaptiveState(f32(self.low), f32(self.high), is_log, frame.filled())]


class SnrAdaptiveState(NamedTuple):
    low: float
    high: float
    is_log: bool
    prior: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        prior = self.prior
        for k in range(len(prior)):
            prior[k] = log(frame.prior_snr[k]) if self.is_log else frame.prior_snr[k]
        least = most = prior[0]
        total = 0.0
        for k in range(len(prior)):
            least, most, total = min(least, prior[k]), max(most, prior[k]), total + prior[k]
        share = (total / f32(len(prior)) - least) / max(most - least, 1e-3 * abs(most) + 1e-30)
        for k in range(len(prior)):
            frame.shape[k] = self.low + (self.high - self.low) * clip(share, 0.0, 1.0)
