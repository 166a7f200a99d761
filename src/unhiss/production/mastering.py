"""The second pass: from the levels of a whole cleaned recording to the processors that set them."""

from collections.abc import Sequence

import numpy as np

from unhiss.dsp.processors import Chain, Processor
from unhiss.dsp.samples import Floats
from unhiss.production.gain import Gain, TruePeakLimiter
from unhiss.production.keeping import Stretches, slices
from unhiss.production.levelling import levelling_gains
from unhiss.production.loudness import gain_to_reach, integrated
from unhiss.production.meter import Meter

_FULL_SCALE = 0.999
_TOLERANCE_LU = 0.5


class Mastering:
    """Give `hear` all of the sound, call `plan`, and run the same sound through it as a processor.

    `weights` say how much each channel counts towards the loudness.
    """

    latency = 0
    _chain: Processor

    def __init__(self, rate: int, weights: Sequence[float]) -> None:
        self._rate, self._channels = rate, len(weights)
        self._heard, self._made = Meter(rate, weights), Meter(rate, weights)
        self._target: float | None = None
        self._turned_down = 1.0

    def hear(self, block: Floats) -> None:
        self._heard.add(block)

    def plan(
        self, *, level: bool, loudness: float | None, keep: Stretches, has_full_scale: bool
    ) -> None:
        (power, peaks), cell = self._heard.finish(), self._heard.cell
        gains = np.ones(len(power), np.float32)
        if level:
            gains = levelling_gains(power, slices(keep, self._rate / cell))
            power *= gains**2
            peaks *= np.maximum(gains, np.append(gains[1:], gains[-1:]))
        limiters = []
        if loudness is not None:
            gains *= gain_to_reach(loudness, power, peaks)
            limiters.append(TruePeakLimiter(self._rate, self._channels))
            self._target = loudness if power.any() else None
        elif has_full_scale and peaks.max(initial=0) > 1:
            # A limiter would flatten the very peaks that were rebuilt.
            self._turned_down = _FULL_SCALE / float(peaks.max())
            gains *= self._turned_down
        self._chain = Chain(Gain(gains, cell, self._channels), *limiters)
        self.latency = self._chain.latency

    def process(self, block: Floats) -> Floats:
        return self._measured(self._chain.process(block))

    def flush(self) -> Floats:
        return self._measured(self._chain.flush())

    def notes(self) -> list[str]:
        """Sentences on what was not as asked. Call it once, at the end."""
        if self._turned_down < 1:
            decibels = -20 * np.log10(self._turned_down)
            return [f"Turned down by {decibels:.1f} dB, so that the new peaks fit."]
        if self._target is None:
            return []
        if (short := self._target - integrated(self._made.finish()[0])) > _TOLERANCE_LU:
            return [f"The loudness is {short:.1f} LU under its target; more would crush the peaks."]
        return []

    def _measured(self, block: Floats) -> Floats:
        if self._target is not None:
            self._made.add(block)
        return block
