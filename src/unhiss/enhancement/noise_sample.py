"""A stretch of noise alone that the user points at: an array, a file or a time range."""

import math
import numbers
import os
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from unhiss.audio import resample
from unhiss.dsp.samples import Floats, as_samples
from unhiss.errors import SettingError
from unhiss.paths import PathLike

Noise = ArrayLike | PathLike | tuple[float, float]

_LONGEST_SECONDS = 60  # more would not change the mean


def noise_samples(
    noise: Noise | None, rate: int, recording: Callable[[], Iterable[Floats]] | None = None
) -> Floats | None:
    """`(channels, samples)` of noise. A time range is cut from the blocks of `recording`."""
    if noise is None:
        return None
    if isinstance(noise, str | os.PathLike):
        from unhiss.audio import Reader

        with Reader(noise) as reader:
            samples = _cut(reader.blocks(), 0, _LONGEST_SECONDS * reader.rate)
            return resample(samples, reader.rate, rate).T
    if not (isinstance(noise, tuple | list) and len(noise) == 2 and np.isscalar(noise[0])):
        return as_samples(noise)[0][: _LONGEST_SECONDS * rate].T
    start, stop = noise
    if not (isinstance(start, numbers.Real) and isinstance(stop, numbers.Real)):
        raise SettingError(f"the noise range must be two numbers of seconds, not {noise!r}")
    start, stop = float(start), float(stop)
    if not 0 <= start < stop < math.inf:
        raise SettingError(f"the noise range must run forward from 0 s on, not {start} to {stop}")
    if recording is None:
        raise SettingError("a stream cannot be read ahead: give its noise as a file or an array")
    first, end = round(start * rate), round(min(stop, start + _LONGEST_SECONDS) * rate)
    samples = _cut(recording(), first, end)
    if not len(samples):
        raise SettingError(f"the noise range starts at {start:g} s, after the recording has ended")
    return samples.T


def _cut(blocks: Iterable[Floats], start: int, stop: int) -> Floats:
    parts, at = [], 0
    for block in blocks:
        if at + len(block) > start:
            parts.append(block[max(start - at, 0) : stop - at])
        at += len(block)
        if at >= stop:
            break
    return np.concatenate(parts) if parts else np.zeros((0, 1), np.float32)
