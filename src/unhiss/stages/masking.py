"""A rough estimate of the speech, and the noise that it would mask (Johnston 1988; Virag 1999)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fast_gain import GainCurve, curve_gain, rayleigh_curve
from unhiss.dsp.fastmath import clip, exp, log
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import LEAST_POWER, Frame, Stage, Step
from unhiss.stages.settings import Decibels, Seconds

BARK_EDGES = (
    *(0, 100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720),
    *(2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12000, 15500),
)
_AUDIBLE_HZ = 17_000  # past this, the threshold of hearing would dwarf every other band
_NEPERS_PER_DECIBEL = f32(np.log(10) / 10)


@dataclass(frozen=True)
class Masking(Stage):
    """Sets `rough_amplitude` by the MMSE estimator, and `masking` from it.

    A recording does not say how loud it is played, so the threshold of hearing is placed by
    taking the speech, averaged over `level_seconds`, to be at `speech_level_db` SPL.
    """

    speech_level_db: Decibels = 65.0
    level_seconds: Seconds = 3.0

    def start(self, frame: Frame) -> list[Step]:
        lower = np.array([edge for edge in BARK_EDGES if edge < frame.rate / 2])
        upper = np.append(lower[1:], min(frame.rate / 2, _AUDIBLE_HZ))
        edges = np.append(np.searchsorted(frame.frequency, lower), len(frame.power))
        offset = np.subtract.outer(range(len(lower)), range(len(lower))) + 0.474
        spreading = 10 ** ((15.81 + 7.5 * offset - 17.5 * np.sqrt(1 + offset**2)) / 10)
        khz = (lower + upper) / 2000
        hearing_db = 3.64 * khz**-0.8 - 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) + 0.001 * khz**4
        return [
            MaskingState(
                rayleigh_curve(beta=1),
                edges,
                (spreading / spreading.sum(axis=1, keepdims=True)).astype(np.float32),
                (10 ** ((hearing_db - self.speech_level_db) / 10)).astype(np.float32),
                frame.per_hop(1 / math.e, self.level_seconds),
                np.zeros(2, np.float32),
                *np.zeros((2, len(lower)), np.float32),
            )
        ]


class MaskingState(NamedTuple):
    mmse: GainCurve
    edges: NDArray[np.int64]
    spreading: Floats  # each row already renormalised
    hearing: Floats  # relative to the speech level
    level_smoothing: float
    level: Floats  # a decaying sum of frame powers, and of their weights
    band_power: Floats
    threshold: Floats

    @kernel
    def step(self, frame: Frame) -> None:
        bins, bands, rough = len(frame.power), len(self.threshold), frame.rough_amplitude
        total, total_log = LEAST_POWER, 0.0
        for k in range(bins):
            gain = curve_gain(self.mmse, frame.prior_snr[k], frame.posterior_snr[k])
            rough[k] = gain * math.sqrt(frame.power[k])
            total += rough[k] * rough[k]
            total_log += log(rough[k] * rough[k] + LEAST_POWER)
        flatness_db = (total_log / f32(bins) - log(total / f32(bins))) / _NEPERS_PER_DECIBEL
        tonality = clip(flatness_db / -60.0, 0.0, 1.0)
        self.level[0] = self.level_smoothing * self.level[0] + total
        self.level[1] = self.level_smoothing * self.level[1] + 1.0

        for i in range(bands):
            band, power = rough[self.edges[i] : self.edges[i + 1]], 0.0
            for k in range(len(band)):
                power += band[k] * band[k]
            self.band_power[i] = power
        least, most = 3e38, 0.0
        for i in range(bands):
            spread = 0.0
            for j in range(bands):
                spread += self.spreading[i, j] * self.band_power[j]
            offset_db = tonality * (14.5 + f32(i + 1)) + 5.5 * (1.0 - tonality)
            audible = self.hearing[i] * self.level[0] / self.level[1]
            self.threshold[i] = max(spread * exp(-offset_db * _NEPERS_PER_DECIBEL), audible)
            least, most = min(least, self.threshold[i]), max(most, self.threshold[i])

        for i in range(bands):
            band = frame.masking[self.edges[i] : self.edges[i + 1]]
            scaled = (self.threshold[i] - least) / max(most - least, LEAST_POWER)
            for k in range(len(band)):
                band[k] = scaled
