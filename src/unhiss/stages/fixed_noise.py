"""Noise that is measured once and not tracked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import LEAST_POWER, Frame, NoiseTracker, Step, bounded_ratio, power_ratio
from unhiss.stages.settings import Count
from unhiss.stages.spp import Spp, speech_presence

_SPEECH_SNR = power_ratio(Spp.speech_snr_db)


@dataclass(frozen=True)
class FirstFrames(NoiseTracker):
    """The mean power of the first whole frames. It ruins a recording that starts with speech."""

    frames: Count = 5

    def start(self, frame: Frame) -> list[Step]:
        partial = frame.hops(frame.size / frame.rate) - 1
        return [FixedNoiseState(self.frames, np.array([-partial]), frame.filled())]


def known_noise(power: Floats) -> Step:
    """The step that holds the noise at a power that was measured elsewhere."""
    return FixedNoiseState(0, np.array([0]), np.maximum(power, LEAST_POWER))


class FixedNoiseState(NamedTuple):
    frames: int
    counted: NDArray[np.int64]
    mean: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        if self.counted[0] < self.frames:
            self.counted[0] += 1
            count = max(self.counted[0], 1)
            for k in range(len(frame.power)):
                self.mean[k] = (self.mean[k] * (count - 1) + frame.power[k]) / count
        for k in range(len(frame.power)):
            frame.noise_power[k] = self.mean[k]
            posterior = bounded_ratio(frame.power[k], self.mean[k])
            frame.speech_presence[k] = speech_presence(posterior, _SPEECH_SNR)
