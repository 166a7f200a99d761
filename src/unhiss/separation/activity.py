"""Who speaks when, from how many points of each frame are each talker's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unhiss.dsp.samples import Floats
from unhiss.separation.framing import Framing

PAUSE = 0.15
"""Under this share of the leading talker's mean count, nobody speaks."""

_WINDOW_SECONDS = 0.7
_SPEAKING, _MAYBE_SPEAKING = 0.3, 0.2  # of the leading talker's count
_CLEAR = 0.4  # of the mean of that count
_OVERLAPPED = 0.3


class Activity:
    """`counts`, `is_speaking` and the more generous `may_speak` are `(talkers, frames)`.

    `present` lists those who speak at all. `overlap` is the share of the speech in which several
    do, and `is_overlapped` says that it is large.
    """

    def __init__(self, counts: Floats, framing: Framing) -> None:
        smoothed = moving_average(counts, framing)
        leading = smoothed.max(axis=0)
        is_speaking = (smoothed > _SPEAKING * leading) & (leading > PAUSE * leading.mean())
        voices = is_speaking.sum(axis=0)
        self.overlap = float(np.sum(voices > 1) / max(np.sum(voices > 0), 1))
        self.is_overlapped = self.overlap > _OVERLAPPED

        # An echo or a hum can seem for a moment to come from elsewhere, but faintly.
        is_clear = (is_speaking & (smoothed > _CLEAR * leading.mean())).any(axis=1)
        leads = np.sum(is_speaking & (smoothed == leading), axis=1)
        is_present = is_clear | (leads > framing.frames_in(_WINDOW_SECONDS))
        self.counts, self.present = counts, np.flatnonzero(is_present)
        self.is_speaking = is_speaking & is_present[:, None]

        is_near = moving_average(self.is_speaking, framing) > 0
        is_likely = (smoothed >= _MAYBE_SPEAKING * leading) & (is_near | ~is_near.any(axis=0))
        # Among several voices a quiet one is easily missed, so there nobody is ruled out.
        self.may_speak = is_likely | ~is_likely.any(axis=0) | self.is_overlapped


def moving_average(values: Floats, framing: Framing) -> Floats:
    """Of `(talkers, frames)`, over about a word."""
    reach = framing.frames_in(_WINDOW_SECONDS / 2)
    padded = np.pad(values, ((0, 0), (reach, reach)))
    return np.asarray(sliding_window_view(padded, 2 * reach + 1, axis=1).mean(axis=2))
