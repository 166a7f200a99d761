"""Changing the sample rate of an array or a stream."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr
from numpy.typing import ArrayLike

from unhiss.audio.streams import filtered
from unhiss.dsp.samples import Audio, Floats, as_samples, check_rate


def resample(audio: ArrayLike, from_rate: int, to_rate: int) -> Audio:
    """`audio` at `to_rate` hertz, with no delay, in the same dtype and layout (soxr, HQ)."""
    samples, layout = as_samples(audio)
    return layout.restore(soxr.resample(samples, check_rate(from_rate), check_rate(to_rate)))


class Resampler:
    """The same as a filter."""

    def __init__(self, from_rate: int, to_rate: int, channels: int) -> None:
        self._stream, self._channels = soxr.ResampleStream(from_rate, to_rate, channels), channels

    def process(self, block: Floats) -> Floats:
        return self._stream.resample_chunk(np.ascontiguousarray(block, np.float32))

    def flush(self) -> Floats:
        return self._stream.resample_chunk(np.empty((0, self._channels), np.float32), last=True)


def resampled(
    blocks: Iterable[Floats], from_rate: int, to_rate: int, channels: int
) -> Iterator[Floats]:
    if from_rate == to_rate:
        return iter(blocks)
    return filtered(blocks, Resampler(from_rate, to_rate, channels))
