"""Cut a long pair at pauses, for the measures that cannot take it whole."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unhiss.measures.signals import DIGITAL_SILENCE, Signal, energy_envelope, peak

_STEP_SECONDS = 0.1
_GAP_STEP_SECONDS = 0.01
_SHORTEST_GAP_STEPS = 50
_SPEECH_RANGE = 1e-4  # 40 dB under the loudest step, as in STOI
_SLACK = 0.15  # how far a cut may move to find a pause, as a share of the longest segment


class Segment(NamedTuple):
    """A stretch of both signals. Its weight is in proportion to the speech in it."""

    clean: Signal
    processed: Signal
    weight: float


def without_gaps(clean: Signal, processed: Signal, rate: int) -> tuple[Signal, Signal]:
    """The pair less every stretch of half a second or more that is digital silence in both."""
    from scipy.ndimage import binary_opening

    step = int(_GAP_STEP_SECONDS * rate)
    levels = energy_envelope(clean[: len(processed)], step) + energy_envelope(processed, step)
    silent = levels <= step * (DIGITAL_SILENCE * peak(clean)) ** 2
    gaps = binary_opening(silent, np.ones(_SHORTEST_GAP_STEPS))
    if not gaps.any():
        return clean, processed
    keep = np.pad(np.repeat(~gaps, step), (0, len(clean) - len(gaps) * step), mode="edge")
    return clean[keep], processed[keep[: len(processed)]]


def segments(clean: Signal, processed: Signal, rate: int, max_seconds: float) -> Iterator[Segment]:
    """The pair whole if it is short enough, or else those of its segments that hold speech."""
    if len(clean) <= max_seconds * rate:
        yield Segment(clean, processed, 1.0)
        return
    step = int(_STEP_SECONDS * rate)
    levels = energy_envelope(clean, step)
    speech = levels > _SPEECH_RANGE * levels.max()
    longest = int(max_seconds / _STEP_SECONDS) - 1  # the last one also takes the odd samples
    slack = int(_SLACK * longest)
    cuts = [0]
    while (left := len(levels) - cuts[-1]) > longest:
        # Aim at equal parts, so that the last is no scrap.
        aim = cuts[-1] + left // math.ceil(left / (longest - slack))
        cuts.append(aim - slack + int(np.argmin(levels[aim - slack : aim + slack])))
    for start, stop in itertools.pairwise([*cuts, len(levels) + 1]):
        if weight := float(speech[start:stop].sum()):
            part = slice(start * step, stop * step)
            yield Segment(clean[part], processed[part], weight)
