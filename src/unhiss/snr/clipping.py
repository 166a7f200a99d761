"""Counting clipped samples, at whatever level the clipping happened."""

import numpy as np

from unhiss.dsp.samples import Floats

_LEAST_COUNT, _LEAST_SHARE = 4, 1e-4  # fewer are a peak that happens to recur


class ClipCounter:
    """Counts the samples of `(channels, samples)` at each channel's highest and lowest value."""

    def __init__(self, channels: int) -> None:
        self._rails = np.full((2, channels), -np.inf)  # the highest, and minus the lowest
        self._counts = np.zeros((2, channels), np.int64)
        self._samples = 0

    def add(self, chunk: Floats) -> None:
        self._samples += chunk.size
        for channel, samples in enumerate(chunk):
            for side, (sign, peak) in enumerate([(1, samples.max()), (-1, samples.min())]):
                at = side, channel
                if sign * peak > self._rails[at]:
                    self._rails[at], self._counts[at] = sign * peak, 0
                if sign * peak == self._rails[at]:
                    self._counts[at] += np.count_nonzero(samples == peak)

    def share(self) -> float:
        is_alive = self._rails.sum(axis=0) > 0
        share = self._counts[(self._counts >= _LEAST_COUNT) & is_alive].sum() / self._samples
        return float(share) if share >= _LEAST_SHARE else 0.0
