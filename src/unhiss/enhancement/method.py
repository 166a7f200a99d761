"""A method is a choice of stages."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from unhiss.dsp.fastmath import clip
from unhiss.dsp.kernel import f32, kernel
from unhiss.stages import (
    Bayesian,
    DecisionDirected,
    FirstFrames,
    Fixed,
    Frames,
    Masking,
    Network,
    Spp,
)
from unhiss.stages.base import (
    LEAST_POWER,
    LEAST_SNR,
    MOST_SNR,
    Floor,
    Frame,
    Gain,
    NoiseTracker,
    PriorSnr,
    Step,
    bounded_ratio,
)
from unhiss.stages.settings import Range, Settings


@dataclass(frozen=True)
class Method(Settings):
    """STFT → noise tracker → prior SNR → gain → floor → inverse STFT.

    Args:
        frames: The STFT's length, overlap and window.
        noise: The stage that follows the noise's power.
        prior: The stage that estimates the prior SNR.
        gain: The stage that turns the SNRs into a gain.
        floor: The stage that raises a gain that is too low.
        masking: The masking threshold's model. It runs only if a stage uses it.
        max_gain: An amplitude ratio. The published gains pass 1 in bins that happen to be weak.
        max_posterior_snr: The cap on γ, as a power ratio.
    """

    frames: Frames = Frames()
    noise: NoiseTracker = Spp()
    prior: PriorSnr = DecisionDirected()
    gain: Gain = Bayesian()
    floor: Floor = Fixed()
    masking: Masking = Masking()
    max_gain: Annotated[float, Range(1, 1e6)] = 1.0
    max_posterior_snr: Annotated[float, Range(1, MOST_SNR)] = float(MOST_SNR)

    @property
    def forgets(self) -> bool:
        """Whether it is known to forget within seconds, so that it can start again anywhere."""
        return not isinstance(self.noise, FirstFrames) and _is_built_in(self)

    def prior_steps(self, frame: Frame) -> list[Step]:
        """From the noise's power to the two SNRs."""
        return [MeasurePosterior(f32(self.max_posterior_snr)), *self.prior.start(frame)]

    def gain_steps(self, frame: Frame, least_gain: float) -> list[Step]:
        """From the two SNRs to the gain."""
        floor = self.prior.floor_for(self.floor) if isinstance(self.prior, Network) else self.floor
        uses_masking = self.gain.uses_masking or floor.uses_masking
        return [
            *(self.masking.start(frame) if uses_masking else []),
            *self.gain.start(frame),
            CapGain(f32(self.max_gain)),
            *floor.start(frame),
            LimitGain(f32(least_gain), f32(self.max_gain)),
        ]


def _is_built_in(settings: Settings) -> bool:
    parts = (part for part in vars(settings).values() if isinstance(part, Settings))
    return type(settings).__module__.startswith("unhiss.") and all(map(_is_built_in, parts))


class MeasurePosterior(NamedTuple):
    most: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.power)):
            frame.noise_power[k] = noise = max(frame.noise_power[k], LEAST_POWER)
            frame.posterior_snr[k] = clip(
                bounded_ratio(frame.power[k], noise), LEAST_SNR, self.most
            )


class CapGain(NamedTuple):
    most: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            frame.gain[k] = gain = min(frame.gain[k], self.most)
            frame.last_speech_snr[k] = gain * gain * frame.posterior_snr[k]


class LimitGain(NamedTuple):
    least: float
    most: float

    @kernel
    def step(self, frame: Frame) -> None:
        for k in range(len(frame.gain)):
            gain = clip(frame.gain[k], 1e-6, self.most)
            frame.last_speech_power[k] = max(gain * gain * frame.power[k], LEAST_POWER)
            frame.gain[k] = max(gain, self.least)
