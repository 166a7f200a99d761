"""From the frames that hold speech to stretches of it."""

import numpy as np

from unhiss.dsp.samples import Doubles

_LEAST_PAUSE_SECONDS = 0.2  # as in ITU-T P.56: a shorter one is part of the speech
_LEAST_SPEECH_SECONDS = 0.1
_MARGIN_SECONDS = 0.03  # so that a cut at either end takes nothing off a word


def stretches(times: Doubles, seconds: float) -> list[tuple[float, float]]:
    """The start and stop of each, from the frames' `times` in a recording of so many `seconds`."""
    is_break = (
        np.diff(times, prepend=-np.inf, append=np.inf) > _LEAST_PAUSE_SECONDS + 2 * _MARGIN_SECONDS
    )
    starts, stops = times[is_break[:-1]] - _MARGIN_SECONDS, times[is_break[1:]] + _MARGIN_SECONDS
    return [
        (max(round(start, 3), 0.0), min(round(stop, 3), seconds))
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        if stop - start >= _LEAST_SPEECH_SECONDS
    ]


def share_of(speech: list[tuple[float, float]], seconds: float) -> float:
    """The part of so many `seconds` that these stretches take."""
    return sum(stop - start for start, stop in speech) / (seconds or 1)
