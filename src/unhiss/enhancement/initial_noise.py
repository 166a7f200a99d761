"""A first estimate of the noise, so that no tracker needs a quiet lead-in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import smooth
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.enhancement.muting import MuteDetector
from unhiss.stages.base import LEAST_POWER, Frame

LOOK_AHEAD_SECONDS = 3.0
_GROUP_SECONDS = 0.064
_LEAST_GROUPS = 6
_QUANTILE = 0.15
_QUANTILE_BIAS = f32(1.5)

_WARM_UP_SECONDS = 0.6
_WARM_UP_SMOOTHING = (0.7, 0.016)
WARM_UP_BIAS = f32(2.5)


def noise_ahead(power: Floats, frame: Frame) -> Floats | None:
    """The noise in `(frames, bins)` of power: a low quantile of each bin. None if too few."""
    power = power[~MuteDetector(frame).mark(power)]
    group = frame.hops(_GROUP_SECONDS)
    count = len(power) // group
    if count < _LEAST_GROUPS:
        return None
    means = power[: count * group].reshape(count, group, -1).mean(axis=1)
    means[:, 1:-1] = 0.25 * means[:, :-2] + 0.5 * means[:, 1:-1] + 0.25 * means[:, 2:]
    quantile = np.sort(means, axis=0)[round(_QUANTILE * (count - 1))]
    return np.maximum(_QUANTILE_BIAS * quantile, LEAST_POWER)


class InitialNoise(NamedTuple):
    """Hands the tracker its first estimate.

    With nothing known, that is the least power heard so far, trusted more as time passes, so
    that a first word is spared.
    """

    frames: int
    is_known: bool
    smoothing: float
    age: NDArray[np.int64]
    smoothed: Floats
    least: Floats

    @staticmethod
    def start(frame: Frame, noise_power: Floats | None) -> "InitialNoise":
        smoothing, age = frame.per_hop(*_WARM_UP_SMOOTHING), np.zeros(1, np.int64)
        if noise_power is not None:
            return InitialNoise(1, True, smoothing, age, frame.filled(), noise_power)
        frames = frame.hops(_WARM_UP_SECONDS)
        return InitialNoise(frames, False, smoothing, age, frame.filled(), frame.filled())

    @kernel
    def step(self, frame: Frame) -> None:
        frame.primed[0] = self.age[0] < self.frames
        if not frame.primed[0]:
            return
        self.age[0] += 1
        bins, age, trust = len(frame.power), f32(self.age[0]), 1.0
        if not self.is_known:
            ramp = min(1.5 * age / f32(self.frames), 1.0)
            trust = WARM_UP_BIAS * (ramp * ramp) * (ramp * ramp)
            smoothing = min(self.smoothing, 1.0 - 1.0 / age)
            is_settled = smoothing == self.smoothing
            for k in range(bins):
                below, above = frame.power[max(k - 1, 0)], frame.power[min(k + 1, bins - 1)]
                power = 0.25 * below + 0.5 * frame.power[k] + 0.25 * above
                self.smoothed[k] = smoothed = smooth(self.smoothed[k], power, smoothing)
                self.least[k] = min(self.least[k], smoothed) if is_settled else smoothed
        for k in range(bins):
            frame.noise_power[k] = max(trust * self.least[k], LEAST_POWER)
