"""A stretch of noise alone that the user points at: an array, a file or a time range."""

import math
import numbers
import os
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from unhiss.audio import resample
from unhiss.dsp.centring import Centring
from unhiss.dsp.samples import MAX_CLIPS, Floats, as_samples
from unhiss.dsp.stft import Stft, power_of
from unhiss.errors import AudioError, SettingError
from unhiss.paths import PathLike

Noise = ArrayLike | PathLike | tuple[float, float]

_LONGEST_SECONDS = 60  # more would not change the mean


def noise_samples(
    noise: Noise | None, rate: int, recording: Callable[[], Iterable[Floats]] | None = None
) -> Floats | None:
    """`(samples, channels)` of noise. A time range is cut from the blocks of `recording`."""
    if noise is None:
        return None
    if isinstance(noise, str | os.PathLike):
        from unhiss.audio import Reader

        with Reader(noise) as reader:
            samples = _cut(reader.blocks(), 0, _LONGEST_SECONDS * reader.rate)
            return resample(samples, reader.rate, rate)
    if not (isinstance(noise, tuple | list) and len(noise) == 2 and np.isscalar(noise[0])):
        return as_samples(noise, most=MAX_CLIPS)[0][: _LONGEST_SECONDS * rate]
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
    return samples


def noise_power(samples: Floats, stft: Stft, rate: int) -> Floats:
    """The mean power of each bin, over the frames that are not silent and the channels."""
    frames = stft.cut(samples)
    Centring(stft.window, samples.shape[1]).remove(frames)
    power = power_of(stft.transform(frames))
    power = power[power.any(axis=1)]
    if len(power) < 3:
        seconds = (stft.size + 2 * stft.hop) / rate
        raise AudioError(f"the noise sample needs at least {seconds:.3f} s that is not silent")
    return power.mean(axis=0) / np.float32(samples.shape[1])


def _cut(blocks: Iterable[Floats], start: int, stop: int) -> Floats:
    parts, at = [], 0
    for block in blocks:
        if at + len(block) > start:
            parts.append(block[max(start - at, 0) : stop - at])
        at += len(block)
        if at >= stop:
            break
    return np.concatenate(parts) if parts else np.zeros((0, 1), np.float32)
