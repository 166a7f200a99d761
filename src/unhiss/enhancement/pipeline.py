"""A method at work on one stream of samples."""

import math
import numbers
from collections.abc import Callable

import numpy as np

from unhiss.dsp.samples import Floats, check_channels, check_rate
from unhiss.dsp.stft import Stft
from unhiss.enhancement.loop import loop_for
from unhiss.enhancement.method import Method
from unhiss.enhancement.muting import MuteDetector
from unhiss.enhancement.priming import Priming
from unhiss.errors import AudioError, SettingError
from unhiss.stages.base import Frame, Step
from unhiss.stages.fixed_noise import known_noise


class Pipeline:
    """Enhances float32 `(channels, samples)` block by block, knowing only the past.

    The output has no delay, but trails the input by up to `latency` samples until `flush`.
    `noise` is a sample of the noise alone, which takes the tracker's place. `extra_steps` adds
    steps after the method's own, and `observe` is shown each batch of `(frames, bins)` power
    and gains.
    """

    def __init__(
        self,
        method: Method,
        rate: int,
        channels: int,
        *,
        max_reduction_db: float | None = None,
        noise: Floats | None = None,
        extra_steps: Callable[[Frame], list[Step]] = lambda frame: [],
        observe: Callable[[Floats, Floats], None] = lambda power, gains: None,
    ) -> None:
        self.rate, self.channels = check_rate(rate), check_channels(channels)
        size, hop = method.frames.size_and_hop(self.rate)
        self.latency = size - 1
        self._method, self._extra_steps, self._observe = method, extra_steps, observe
        self._least_gain = least_gain(max_reduction_db)
        self.stft = Stft(size, hop, method.frames.window, self.channels, self._least_gain)
        self._known_noise = None if noise is None else self._mean_power(noise)
        self._owed = 0
        self.frame = Frame.blank(self.rate, size, hop)
        self.restart(self._known_noise)

    def restart(self, noise_power: Floats | None, ahead: Floats | None = None) -> None:
        """Start the stages afresh at this point, from a first estimate of the noise or none.

        `ahead` is the power of the frames to come, for a method that rehearses.
        """
        number = self.frame.number[0]
        self.frame = frame = Frame.blank(self.rate, self.stft.size, self.stft.hop)
        noise = None if self._known_noise is None else known_noise(self._known_noise)
        steps = self._method.start(frame, self._least_gain, noise)
        if ahead is not None and self._method.prior.rehearses:
            rehearsal: tuple[Step, ...] = (Priming.start(frame, noise_power), *steps)
            muted = MuteDetector.start(frame).mark(ahead)
            loop_for(rehearsal)(rehearsal, frame, ahead, muted, np.empty_like(ahead))
        frame.number[0] = number
        priming: Step = Priming.start(frame, noise_power)
        self._steps = (priming, *steps, *self._extra_steps(frame))
        self._loop = loop_for(self._steps)
        self._mutes = MuteDetector.start(frame, 0 if noise_power is None else noise_power.sum())

    def process(self, block: Floats) -> Floats:
        output = self.stft.filter(block, self.gains)
        self._owed += block.shape[1] - output.shape[1]
        return output

    def flush(self) -> Floats:
        """The rest of the output. The stream is then over."""
        silence = np.zeros((self.channels, self.latency), np.float32)
        return self.stft.filter(silence, self.gains)[:, : self._owed]

    def gains(self, power: Floats) -> Floats:
        """The gains for the next `(frames, bins)` of power."""
        gains = np.ones_like(power)
        self._loop(self._steps, self.frame, power, self._mutes.mark(power), gains)
        self._observe(power, gains)
        return gains

    def _mean_power(self, noise: Floats) -> Floats:
        power = self.stft.power(noise)
        power = power[power.any(axis=1)]
        if len(power) < 3:
            seconds = (self.stft.size + 2 * self.stft.hop) / self.rate
            raise AudioError(f"the noise sample needs at least {seconds:.3f} s that is not silent")
        return power.mean(axis=0) * np.float32(self.channels / len(noise))


def least_gain(max_reduction_db: float | None) -> float:
    """The gain that a cap on the attenuation stands for."""
    if max_reduction_db is None:
        return 0.0
    if (
        not isinstance(max_reduction_db, numbers.Real)
        or math.isnan(max_reduction_db)
        or max_reduction_db < 0
    ):
        raise SettingError(f"the most reduction must be 0 dB or more, not {max_reduction_db!r}")
    return 10 ** (-float(max_reduction_db) / 20)
