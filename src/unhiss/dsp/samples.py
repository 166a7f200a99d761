"""Between the arrays that callers hold and float32 `(samples, channels)`."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unhiss.errors import AudioError

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Audio = NDArray[Any]

MAX_CHANNELS = 64
MAX_CLIPS = 1024  # channels of an array that are cleaned one by one
MIN_RATE = 1_000
MAX_RATE = 384_000
MAX_MAGNITUDE = 1e12  # its square, and sums of those, must fit a float32


def check_rate(rate: object) -> int:
    """`rate` as an int, if it is a whole number of hertz within the limits."""
    if not isinstance(rate, numbers.Real) or not MIN_RATE <= float(rate) <= MAX_RATE:
        raise AudioError(f"the sample rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r}")
    if not float(rate).is_integer():
        raise AudioError(f"the sample rate must be a whole number of hertz, not {rate!r}")
    return int(float(rate))


def check_channels(channels: object, most: int = MAX_CHANNELS) -> int:
    """`channels` as an int, if it is within the limit."""
    if not isinstance(channels, numbers.Integral) or int(channels) < 1:
        raise AudioError(f"there must be from 1 to {most} channels, not {channels!r}")
    if int(channels) > most:
        raise AudioError(
            f"there must be from 1 to {most} channels, not {channels}; take them {most} at a time"
        )
    return int(channels)


class Layout(NamedTuple):
    """How a caller holds audio, so that a result can go back the same way."""

    dtype: np.dtype[Any]
    flat: bool
    channels_first: bool = False

    def restore(self, samples: Floats) -> Audio:
        """Float32 `(samples, channels)` in this layout. Integers saturate."""
        audio = from_float(samples, self.dtype)
        if self.flat:
            return audio[:, 0]
        return np.ascontiguousarray(audio.T) if self.channels_first else audio


def as_samples(
    audio: ArrayLike, channels: int | None = None, most: int = MAX_CHANNELS
) -> tuple[Floats, Layout]:
    """Checked, contiguous float32 `(samples, channels)`, and the layout it came in.

    The result may share memory with `audio`. A two-dimensional array is samples first unless
    its first axis alone equals `channels`, or is the shorter beside one past `MAX_CHANNELS`.
    """
    try:
        array = np.asarray(audio)
    except ValueError as error:
        raise AudioError("audio must be an array, with channels of equal length") from error
    if array.dtype.kind not in "fiu":
        raise AudioError(f"audio must hold floats or integer PCM, not {array.dtype}")
    if array.ndim not in (1, 2):
        raise AudioError(
            f"audio must be (samples,) or (samples, channels), not {array.ndim} dimensions"
        )
    flat = array.ndim == 1
    rows, columns = (len(array), 1) if flat else array.shape
    if channels is None:
        channels_first = rows > columns == 0 or (columns > MAX_CHANNELS and 1 <= rows < columns)
    else:
        channels_first = not flat and columns != channels and rows == channels
    array = array.T if channels_first else array.reshape(rows, columns)
    if channels != array.shape[1]:
        check_channels(array.shape[1], most)
        if channels is not None:
            raise AudioError(f"expected {channels} channel(s), not {array.shape[1]}")
    _check_values(array)
    return np.ascontiguousarray(to_float(array)), Layout(array.dtype, flat, channels_first)


def to_float(audio: Audio) -> Floats:
    """Floats as float32; integer PCM scaled to ±1."""
    if audio.dtype.kind == "f":
        return audio.astype(np.float32, copy=False)
    full_scale, silence = _pcm_range(audio.dtype)
    return (audio.astype(np.float32) - np.float32(silence)) * np.float32(1 / full_scale)


def from_float(samples: Floats, dtype: np.dtype[Any]) -> Audio:
    """The inverse of `to_float`, rounding to the nearest step and saturating."""
    if dtype.kind == "f":
        if dtype.itemsize < samples.itemsize:
            samples = np.clip(samples, np.finfo(dtype).min, np.finfo(dtype).max)
        return samples.astype(dtype, copy=False)
    full_scale, silence = _pcm_range(dtype)
    exact = np.float32 if dtype.itemsize <= 2 else np.float64
    steps = np.rint(samples * exact(full_scale)) + exact(silence)
    highest = np.floor(np.nextafter(exact(silence + full_scale), exact(0)))
    return np.clip(steps, silence - full_scale, highest, out=steps).astype(dtype)


def concatenated(blocks: Sequence[Floats], channels: int) -> Floats:
    """`(samples, channels)` end to end. A lone block is not copied."""
    if len(blocks) == 1:
        return blocks[0]
    return np.concatenate([np.zeros((0, channels), np.float32), *blocks])


def joined(blocks: Iterable[Floats]) -> Floats:
    """`(channels, samples)` end to end, and contiguous even if the blocks are transposed."""
    parts = list(blocks)
    whole = np.empty((len(parts[0]), sum(part.shape[1] for part in parts)), np.float32)
    return np.concatenate(parts, axis=1, out=whole)


def _pcm_range(dtype: np.dtype[Any]) -> tuple[float, float]:
    full_scale = 2.0 ** (8 * dtype.itemsize - 1)
    return full_scale, full_scale if dtype.kind == "u" else 0.0


def _check_values(samples: Audio) -> None:
    if samples.dtype.kind != "f" or samples.size == 0:
        return
    if samples.size < 4096 and np.vdot(samples, samples) < 1e4:  # quicker, for a live block
        return
    peak = max(float(samples.max()), -float(samples.min()))
    if not np.isfinite(peak):
        first = int(np.argmin(np.isfinite(samples).all(axis=1)))
        raise AudioError(f"audio holds NaN or infinity, first at sample {first}")
    if peak > MAX_MAGNITUDE:
        raise AudioError(f"audio peaks at {peak:.3g}, past the limit of {MAX_MAGNITUDE:g}")
