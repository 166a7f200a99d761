"""The paper's eq. 8 as it is printed, to measure what departing from it is worth."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from unhiss.dsp.fastmath import smooth
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages import Frame, PriorSnr, Step
from unhiss.stages.base import LEAST_POWER, LEAST_SNR, bounded_ratio
from unhiss.stages.settings import Fraction


@dataclass(frozen=True)
class SmoothedVariance(PriorSnr):
    """Smooths the speech's variance, and not the last output.

    As printed, that same variance is subtracted from the power, where the noise's is surely meant.
    """

    subtract: Literal["speech", "noise"] = "speech"
    smoothing: Fraction = 0.98

    def start(self, frame: Frame) -> list[Step]:
        is_noise = self.subtract == "noise"
        return [SmoothedVarianceState(is_noise, f32(self.smoothing), frame.filled(LEAST_POWER))]


class SmoothedVarianceState(NamedTuple):
    subtracts_noise: bool
    smoothing: float
    variance: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.power)):
            last, noise = self.variance[k], frame.noise_power[k]
            excess = max(frame.power[k] - (noise if self.subtracts_noise else last), LEAST_POWER)
            self.variance[k] = variance = smooth(last, excess, self.smoothing)
            frame.prior_snr[k] = max(bounded_ratio(variance, noise), LEAST_SNR)
