"""The decision-directed prior SNR, and its two-step refinement."""

from dataclasses import dataclass
from typing import NamedTuple

from unhiss.dsp.fastmath import smooth
from unhiss.dsp.kernel import kernel
from unhiss.stages.base import Frame, PriorSnr, Step, power_ratio
from unhiss.stages.settings import Decibels, Fraction, Seconds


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
