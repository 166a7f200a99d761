"""Taking each frame's mean out before the transform, lest a DC offset leak into every bin.

The mean is the offset, which lasts, and the lowest of the sound, which wanders. That part goes
back in afterwards. Digital silence at the ends of a frame has no offset, and stays silent.
"""

import numpy as np

from unhiss.dsp.fastmath import clip
from unhiss.dsp.kernel import f32, kernel
from unhiss.dsp.samples import Floats
from unhiss.dsp.stft import Spectra

OFFSET_FRAMES = f32(100)
# Of a frame: the part of its mean that wanders, where its sound lies, and its spectrum's first bin.
FIELDS = 4
WANDER, FIRST, STOP, FIRST_BIN = range(FIELDS)


class Centring:
    """For a stream of windowed `(frames, channels, size)`."""

    def __init__(self, window: Floats, channels: int) -> None:
        self._window = window
        self._offsets = np.zeros((channels, 2), np.float32)  # the mean so far, and its weight

    def remove(self, frames: Floats) -> Floats:
        """Centre `frames` in place. Returns `(frames, channels, FIELDS)`, for `restore`."""
        centres = np.empty((*frames.shape[:2], FIELDS), np.float32)
        _remove(frames, self._window, self._offsets, centres)
        return centres

    @staticmethod
    def note(spectra: Spectra, centres: Floats) -> None:
        """Keep what `restore` needs of the centred frames' spectra, before they are changed."""
        centres[:, :, FIRST_BIN] = spectra[:, :, 0].real

    def restore(self, frames: Floats, spectra: Spectra, centres: Floats) -> None:
        """To the `frames` of changed `spectra`. A mean gets the gain that its first bin got."""
        _restore(frames, spectra, self._window, centres)


@kernel
def _remove(frames: Floats, window: Floats, offsets: Floats, centres: Floats) -> None:
    for t in range(len(frames)):
        for channel in range(len(offsets)):
            frame, first, stop = frames[t, channel], 0, len(window)
            while first < stop and frame[first] == 0.0:
                first += 1
            while stop > first and frame[stop - 1] == 0.0:
                stop -= 1
            centres[t, channel, FIRST], centres[t, channel, STOP] = first, stop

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
            centres[t, channel, WANDER] = clip(mean - offset, -abs(mean), abs(mean))


@kernel
def _restore(frames: Floats, spectra: Spectra, window: Floats, centres: Floats) -> None:
    for t in range(len(frames)):
        for channel in range(frames.shape[1]):
            frame, centre = frames[t, channel], centres[t, channel]
            gain = spectra[t, channel, 0].real / centre[FIRST_BIN] if centre[FIRST_BIN] else 0.0
            mean, first, stop = (
                gain * centre[WANDER],
                np.int32(centre[FIRST]),
                np.int32(centre[STOP]),
            )
            for n in range(len(window)):
                frame[n] = frame[n] + mean * window[n] if first <= np.int32(n) < stop else 0.0
