"""Telling a muted microphone from quiet noise, so that it is never taken for the noise level.

Going in, a mute is a sudden fall far below everything just before it, which a live stream can
see. Coming out of one that was there from the start, it is a rise that lasts, which takes
looking ahead.
"""

import numpy as np
from numpy.typing import NDArray

from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.stages.base import LEAST_POWER, Frame, power_ratio

DEPTH = power_ratio(25)  # of a mute, under the quietest sound beside it
RIPPLE = power_ratio(15)  # anything louder than this over a mute is sound again
SILENT = f32(1e-24)
_MEMORY_SECONDS = 10.0  # so that the pause after a long note is not taken for a mute
_CONTEXT_SECONDS = 1.0
_PITCH_HZ, _HARMONICS_HZ = (70, 500), 4000
_VOICED = 0.3  # a cepstral peak that noise does not reach
_FADE_SECONDS = 0.08


class MuteDetector:
    def __init__(self, frame: Frame, noise_power: Floats | None = None) -> None:
        self.fade_frames = frame.hops(frame.size / frame.rate) + 1
        # A ring of the last frames that were not muted; zero until known.
        self.levels = np.zeros(self.fade_frames + frame.hops(_MEMORY_SECONDS), np.float32)
        if noise_power is not None:
            self.levels[:] = noise_power.sum()
        self._count, self._mute_level = np.zeros(1, np.int64), np.zeros(1, np.float32)

    def mark(self, power: Floats) -> NDArray[np.bool_]:
        """Which of the next `(frames, bins)` are silent or muted."""
        muted = np.empty(len(power), np.bool_)
        _mark(self.fade_frames, self.levels, self._count, self._mute_level, power, muted)
        return muted


@kernel
def _mark(
    fade_frames: int,
    levels: Floats,
    count: NDArray[np.int64],
    mute_level: Floats,
    power: Floats,
    muted: NDArray[np.bool_],
) -> None:
    size = len(levels)
    for t in range(len(power)):
        level = 0.0
        for k in range(power.shape[1]):
            level += power[t, k]
        muted[t] = True
        if level < SILENT:
            continue
        before_fade = count[0] - 1 - fade_frames
        is_deep = level * DEPTH < levels[before_fade % size]
        if is_deep:
            for age in range(size - fade_frames):
                before = levels[(before_fade - age) % size]
                is_deep &= before == 0.0 or level * DEPTH < before
        least = min(mute_level[0], level) if mute_level[0] else level
        if is_deep and level < RIPPLE * least:
            mute_level[0] = least
            continue
        muted[t], mute_level[0] = False, 0.0
        levels[count[0] % size] = level
        count[0] += 1


def is_held_note(power: Floats, frame: Frame) -> bool:
    """Whether `(frames, bins)` open with an unbroken voice, which rises and lasts as noise can."""
    harmonics = power[: frame.hops(_CONTEXT_SECONDS), : frame.bins_below(_HARMONICS_HZ) + 1]
    cepstra = np.fft.irfft(np.log(harmonics + LEAST_POWER))
    periods = np.arange(cepstra.shape[1] // 2) / (cepstra.shape[1] * frame.frequency[1])
    is_pitch = (periods > 1 / _PITCH_HZ[1]) & (periods < 1 / _PITCH_HZ[0])
    peaks = cepstra[:, : len(periods)].max(axis=1, where=is_pitch, initial=0)
    return bool(np.quantile(peaks, 0.2) > _VOICED)


def unmute_reach(frame: Frame) -> int:
    """The frames that it takes to see that a mute has ended."""
    return frame.hops(_FADE_SECONDS) + frame.hops(_CONTEXT_SECONDS)


def find_unmutes(levels: Floats, frame: Frame) -> list[int]:
    """The frames, of those with these powers, at which a mute seems to end."""
    fade, context = frame.hops(_FADE_SECONDS), frame.hops(_CONTEXT_SECONDS)
    count = max(len(levels) - fade - context // 2, 0)
    rises = np.flatnonzero(levels[fade : fade + count] > DEPTH * levels[:count])
    return [
        t + 1
        for t in rises.tolist()
        if levels[t + fade : t + fade + context].min() > DEPTH * levels[t]
    ]
