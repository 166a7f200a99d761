"""Telling a muted microphone from quiet noise, so that it is never taken for the noise level.

Going in, a mute is a sudden fall far below everything just before it, which a live stream can
see. Coming out of one that was there from the start, it is a rise that lasts, which takes
looking ahead.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import Frame, power_ratio

_DEPTH = power_ratio(25)  # of a mute, under the quietest sound beside it
_RIPPLE = power_ratio(15)  # anything louder than this over a mute is sound again
_SILENT = f32(1e-24)
_CONTEXT_SECONDS = 1.0
_FADE_SECONDS = 0.08
CHUNK_SECONDS = 0.016


class MuteDetector(NamedTuple):
    fade_frames: int
    levels: Floats  # of the last frames that were not muted, newest first; zero until known
    mute_level: Floats  # one element

    @staticmethod
    def start(frame: Frame, noise_level: float = 0.0) -> "MuteDetector":
        fade = frame.hops(frame.size / frame.rate) + 1
        levels = np.full(fade + frame.hops(_CONTEXT_SECONDS), noise_level, np.float32)
        return MuteDetector(fade, levels, np.zeros(1, np.float32))

    def mark(self, power: Floats) -> NDArray[np.bool_]:
        """Which of the next `(frames, bins)` are silent or muted."""
        muted = np.empty(len(power), np.bool_)
        _mark(self, power, muted)
        return muted


@kernel
def _mark(detector: MuteDetector, power: Floats, muted: NDArray[np.bool_]) -> None:
    levels, context = detector.levels, detector.levels[detector.fade_frames :]
    for t in range(len(power)):
        level = 0.0
        for k in range(power.shape[1]):
            level += power[t, k]
        muted[t] = True
        if level < _SILENT:
            continue
        is_deep = level * _DEPTH < context[0]
        if is_deep:
            for before in context:
                is_deep &= before == 0.0 or level * _DEPTH < before
        mute_level = min(detector.mute_level[0], level) if detector.mute_level[0] else level
        if is_deep and level < _RIPPLE * mute_level:
            detector.mute_level[0] = mute_level
            continue
        muted[t], detector.mute_level[0] = False, 0.0
        for i in range(len(levels) - 1, 0, -1):
            levels[i] = levels[i - 1]
        levels[0] = level


def find_unmutes(samples: Floats, chunk: int) -> list[int]:
    """Where in `(channels, samples)` a mute seems to end, at multiples of `chunk` samples."""
    fade, context = round(_FADE_SECONDS / CHUNK_SECONDS), round(_CONTEXT_SECONDS / CHUNK_SECONDS)
    levels = np.zeros(samples.shape[1] // chunk, np.float32)
    _add_chunk_variances(samples, chunk, levels)
    count = max(len(levels) - fade - context // 2, 0)
    rises = np.flatnonzero(levels[fade : fade + count] > _DEPTH * levels[:count])
    return [
        (t + 1) * chunk
        for t in rises.tolist()
        if levels[t + fade : t + fade + context].min() > _DEPTH * levels[t]
    ]


@kernel
def _add_chunk_variances(samples: Floats, chunk: int, levels: Floats) -> None:
    for channel in range(len(samples)):
        for t in range(len(levels)):
            part = samples[channel, t * chunk : (t + 1) * chunk]
            total, squares = 0.0, 0.0
            for n in range(chunk):
                centred = part[n] - part[0]  # or a DC offset would swamp the precision
                total += centred
                squares += centred * centred
            levels[t] += max(squares - total * total / f32(chunk), 0.0)
