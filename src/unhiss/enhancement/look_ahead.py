"""Enhancing a recording, where it is possible to listen ahead before starting."""

import numpy as np

from unhiss.dsp.samples import Floats, joined
from unhiss.enhancement.muting import CHUNK_SECONDS, find_unmutes, is_held_note
from unhiss.enhancement.pipeline import Pipeline
from unhiss.enhancement.priming import LOOK_AHEAD_SECONDS, noise_ahead
from unhiss.stages.base import power_ratio

_NEW_NOISE = power_ratio(20)


class LookAhead:
    """Holds back a few seconds, to prime a pipeline at the start and wherever a mute ends.

    Blocks are `(samples, channels)`. Their sizes never change the output.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._chunk = round(CHUNK_SECONDS * pipeline.rate)
        self._ahead = round(LOOK_AHEAD_SECONDS / CHUNK_SECONDS) * self._chunk
        self._held = [np.zeros((pipeline.channels, 0), np.float32)]
        self._count = 0
        self._has_started = False

    def process(self, block: Floats) -> Floats:
        self._held.append(block.T)
        self._count += len(block)
        # Priming reads one look-ahead on, and the end of a mute there shows within another.
        ready = (self._count - 2 * self._ahead) // self._chunk * self._chunk
        if ready < self._ahead:
            self._held[-1] = block.T.copy()
            return block[:0]
        return joined(self._release(ready)).T

    def flush(self) -> Floats:
        return joined([*self._release(self._count), self._pipeline.flush()]).T

    def _release(self, count: int) -> list[Floats]:
        samples = joined(self._held)
        unmutes = find_unmutes(samples, self._chunk)
        starts = unmutes if self._has_started else [0, *unmutes]
        outputs, done = [], 0
        for start, stop in zip(starts, [*starts[1:], samples.shape[1]], strict=False):
            if start <= count:
                outputs.append(self._pipeline.process(samples[:, done:start]))
                self._prime(samples[:, start : min(stop, start + self._ahead)])
                done = start
        outputs.append(self._pipeline.process(samples[:, done:count]))
        self._held, self._count = [samples[:, count:].copy()], self._count - count
        self._has_started = True
        return outputs

    def _prime(self, samples: Floats) -> None:
        frame, power = self._pipeline.frame, self._pipeline.stft.power(samples)
        noise = noise_ahead(power, frame)
        known = frame.noise_power.sum()
        if noise is None or noise.sum() <= _NEW_NOISE * known:
            return
        if not (known and is_held_note(power, frame)):
            self._pipeline.restart(noise, power)
