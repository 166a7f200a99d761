"""A multichannel Wiener filter over the separated talkers, in short frames.

Demixing amplifies noise, most of all between close microphones, and leaves some of each talker's
echo with the other. Both land in the outputs with opposite signs, which a filter over both outputs
can use and one over each cannot.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from unhiss.dsp.kernel import f32
from unhiss.dsp.samples import Floats
from unhiss.separation.framing import Framing
from unhiss.separation.noise import noise_covariance
from unhiss.separation.spectra import across_bins, across_frames, diagonal, power_of
from unhiss.separation.wiener import estimate
from unhiss.stages.settings import Fraction, Range, Settings

_LEAST_SNR = f32(0.05)
_LEAST_POWER = f32(1e-12)


@dataclass(frozen=True)
class PostFilter(Settings):
    """`leak` is the share of the talkers' power that is taken to be in the wrong output.

    `steady` of each talker's mean power is expected in every frame. It keeps the noise that is
    left steady, which is how an enhancer knows it from speech.
    """

    seconds: Annotated[float, Range(0.008, 0.5)] = 0.064
    leak: Fraction = 0.01
    steady: Fraction = 0.1

    def apply(self, talkers: Floats, rate: int) -> Floats:
        """`(samples, talkers)` near unit power, each as the same microphone hears them."""
        framing = Framing.of(self.seconds, rate)
        outputs = framing.analyse(talkers)
        noise = noise_covariance(outputs, power_of(outputs.sum(axis=1, keepdims=True)))
        mean, noise_power = power_of(outputs).mean(axis=2, keepdims=True), diagonal(noise)
        speech = np.maximum(mean - noise_power, _LEAST_SNR * noise_power) + _LEAST_POWER
        # A talker is silent for half of the time, so has twice their mean power in the rest.
        sources = estimate(outputs, noise, np.repeat(2 * speech, outputs.shape[3], axis=2), 0)
        variance = across_frames(across_bins(power_of(sources), 1))
        variance += f32(self.steady) * speech + _LEAST_POWER
        return framing.synthesise(estimate(outputs, noise, variance, self.leak), len(talkers))
