"""Taking each frame's mean out before the transform, lest a DC offset leak into every bin.

The mean is the offset, which lasts, and the lowest of the sound, which wanders. That part goes
back in afterwards. Digital silence at the ends of a frame has no offset, and stays silent.
"""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.fastmath import clip
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats

OFFSET_FRAMES = f32(100)


class Centring:
    """For a stream of windowed `(frames, channels, size)`."""

    def __init__(self, window: Floats, channels: int) -> None:
        self._window = window
        self._offsets = np.zeros((channels, 2), np.float32)  # the mean so far, and its weight

    def remove(self, frames: Floats) -> tuple[Floats, NDArray[np.int64]]:
        """Centre `frames` in place. Returns what wanders, and where each one's sound lies."""
        wander = np.empty(frames.shape[:2], np.float32)
        spans = np.empty((*wander.shape, 2), np.int64)
        _remove(frames, self._window, self._offsets, wander, spans)
        return wander, spans

    def restore(self, frames: Floats, wander: Floats, spans: NDArray[np.int64]) -> None:
        _restore(frames, self._window, wander, spans)


@kernel
def _remove(
    frames: Floats, window: Floats, offsets: Floats, wander: Floats, spans: NDArray[np.int64]
) -> None:
    for t in range(len(frames)):
        for channel in range(len(offsets)):
            frame, first, stop = frames[t, channel], 0, len(window)
            while first < stop and frame[first] == 0.0:
                first += 1
            while stop > first and frame[stop - 1] == 0.0:
                stop -= 1
            spans[t, channel, 0], spans[t, channel, 1] = first, stop

            sound, weights = frame[first:stop], window[first:stop]
            total, weight = 0.0, 1e-30
            for n in range(len(sound)):
                # The window squared leaks far less of a low voice into the mean.
                total += sound[n] * weights[n]
                weight += weights[n] * weights[n]
            mean = total / weight
            for n in range(len(sound)):
                sound[n] -= mean * weights[n]

            offset, count = offsets[channel]
            if mean != 0.0:
                offsets[channel, 1] = count = min(count + 1.0, OFFSET_FRAMES)
                offsets[channel, 0] = offset = offset + (mean - offset) / count
            # Never more than the mean, so that a quiet frame gains nothing.
            wander[t, channel] = clip(mean - offset, -abs(mean), abs(mean))


@kernel
def _restore(frames: Floats, window: Floats, wander: Floats, spans: NDArray[np.int64]) -> None:
    for t in range(len(frames)):
        for channel in range(frames.shape[1]):
            frame, mean, (first, stop) = frames[t, channel], wander[t, channel], spans[t, channel]
            for n in range(len(window)):
                frame[n] += mean * window[n]
            frame[:first] = 0.0
            frame[stop:] = 0.0
