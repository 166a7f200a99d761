"""Noise tracking by speech presence probability (Gerkmann and Hendriks 2012)."""

from dataclasses import dataclass
from typing import NamedTuple

from unhiss.dsp.fastmath import exp, smooth
from unhiss.dsp.kernel import f32, inline, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import Frame, NoiseTracker, Step, bounded_ratio, power_ratio
from unhiss.stages.settings import Decibels, Fraction, Seconds

STUCK = f32(0.99)


@dataclass(frozen=True)
class Spp(NoiseTracker):
    """Averages the power of each bin to the degree that it holds no speech.

    `speech_snr_db` is the SNR expected where there is speech. The smoothing factors are per
    `quoted_hop` seconds, and are rescaled to the hop in use.
    """

    smoothing: Fraction = 0.8
    presence_smoothing: Fraction = 0.9
    speech_snr_db: Decibels = 15.0
    quoted_hop: Seconds = 0.016

    def start(self, frame: Frame) -> list[Step]:
        return [
            SppState(
                frame.per_hop(self.smoothing, self.quoted_hop),
                frame.per_hop(self.presence_smoothing, self.quoted_hop),
                power_ratio(self.speech_snr_db),
                frame.filled(0.5),
            )
        ]


@inline
def speech_presence(posterior_snr: float, speech_snr: float) -> float:
    """The probability of speech at `speech_snr` against none, at even odds."""
    likelihood = exp(-posterior_snr * (speech_snr / (1.0 + speech_snr)))
    return 1.0 / (1.0 + (1.0 + speech_snr) * likelihood)


class SppState(NamedTuple):
    smoothing: float
    presence_smoothing: float
    speech_snr: float
    mean_presence: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.power)):
            power, noise = frame.power[k], frame.noise_power[k]
            presence = speech_presence(bounded_ratio(power, noise), self.speech_snr)
            mean_presence = smooth(self.mean_presence[k], presence, self.presence_smoothing)
            if mean_presence > STUCK:  # speech that never ends is noise that has risen
                presence = min(presence, STUCK)
            self.mean_presence[k] = mean_presence
            frame.speech_presence[k] = presence
            frame.noise_power[k] = noise + (1.0 - self.smoothing) * (1.0 - presence) * (
                power - noise
            )
