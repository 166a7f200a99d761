"""From the frames that hold speech to stretches of it."""

import math

import numpy as np

from unhiss.dsp.samples import Doubles

_LEAST_PAUSE_SECONDS = 0.2  # as in ITU-T P.56: a shorter one is part of the speech
_LEAST_SPEECH_SECONDS = 0.04
_MARGIN_SECONDS = 0.02  # so that a cut at either end takes nothing off a word
_DRY_CLARITY_DB = 25


def stretches(times: Doubles, seconds: float, clarity_db: float) -> list[tuple[float, float]]:
    """The start and stop of each, from the frames' `times` in a recording of so many `seconds`.

    The frames are those of the dry voice. A stretch lasts while its echo does.
    """
    after = _MARGIN_SECONDS + max(_echo_seconds(clarity_db) - _echo_seconds(_DRY_CLARITY_DB), 0)
    pauses = np.diff(times, prepend=-np.inf, append=np.inf) - _MARGIN_SECONDS - after
    is_break = pauses > _LEAST_PAUSE_SECONDS
    starts, stops = times[is_break[:-1]], times[is_break[1:]]
    return [
        (max(round(start - _MARGIN_SECONDS, 3), 0.0), min(round(stop + after, 3), seconds))
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        if stop - start >= _LEAST_SPEECH_SECONDS
    ]


def _echo_seconds(clarity_db: float) -> float:
    """The time in which an even decay with this C50 falls by 30 dB."""
    fall_in_50_ms = 10 * math.log10(1 + 10 ** (max(clarity_db, 0) / 10))
    return 0.05 * 30 / fall_in_50_ms


def share_of(speech: list[tuple[float, float]], seconds: float) -> float:
    """The part of so many `seconds` that these stretches take."""
    return sum(stop - start for start, stop in speech) / (seconds or 1)
